/*
 * value.c
 *	  The names of types, and counting in UTF-8.
 */
#include "base/value.h"

const char *
eql_type_name(EqlType type)
{
	static const char *const names[][2] = {
		[EQL_TYPE_NULL] = {"unknown", "unknown[]"},
		[EQL_TYPE_BOOL] = {"boolean", "boolean[]"},
		[EQL_TYPE_INT] = {"bigint", "bigint[]"},
		[EQL_TYPE_FLOAT] = {"float8", "float8[]"},
		[EQL_TYPE_TIME] = {"timestamptz", "timestamptz[]"},
		[EQL_TYPE_TEXT] = {"text", "text[]"},
		[EQL_TYPE_JSON] = {"jsonb", "jsonb[]"},
	};

	return names[type & ~EQL_TYPE_ARRAY][(type & EQL_TYPE_ARRAY) != 0];
}

int
eql_text_compare(EqlText a, EqlText b)
{
	size_t common = EQL_MIN(a.length, b.length);
	int order = common ? memcmp(a.bytes, b.bytes, common) : 0;

	return order ? order : (a.length > b.length) - (a.length < b.length);
}

static bool
starts_character(char byte)
{
	return ((unsigned char) byte & 0xC0) != 0x80;
}

size_t
eql_text_characters(EqlText text)
{
	size_t count = 0;

	for (size_t i = 0; i < text.length; i++)
		count += starts_character(text.bytes[i]);
	return count;
}

size_t
eql_text_offset(EqlText text, size_t n)
{
	for (size_t i = 0; i < text.length; i++)
		if (starts_character(text.bytes[i]) && n-- == 0)
			return i;
	return text.length;
}
