/*
 * copy_input.c
 *	  Input functions for one COPY. All parsing is still the server's.
 *
 * Parsing a time costs more than all the rest of a row, and the points of one scan share theirs. A
 * number costs the next most, and an instrument gives few digits, so its readings come again.
 */
#include "postgres.h"

#include "commands/copyfrom_internal.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"

#include "pg/journal/copy_input.h"

#define NUMBER_BITS 15

/* Until there have been this many, clearing the table would cost more than it saves. */
#define LEAST_NUMBERS 4096

/* The last text that a column was given, and its answer. */
typedef struct LastTime
{
	char text[48];
	Datum value;
} LastTime;

typedef struct Number
{
	uint64 text; /* of up to eight bytes */
	Datum value;
} Number;

/* Shared by all columns. */
typedef struct Numbers
{
	int parsed;
	Number *by_hash;
} Numbers;

static Datum
remembering_timestamptz_in(PG_FUNCTION_ARGS)
{
	LastTime *last = fcinfo->flinfo->fn_extra;
	const char *text = PG_GETARG_CSTRING(0);

	if (last->text[0] == '\0' || strcmp(text, last->text) != 0)
	{
		last->value = timestamptz_in(fcinfo);
		if (strlcpy(last->text, text, sizeof(last->text)) >= sizeof(last->text))
			last->text[0] = '\0';
	}
	return last->value;
}

/* 0 if it is empty or does not fit. */
static uint64
pack(const char *text)
{
	uint64 packed = 0;

	for (int i = 0; i < sizeof(packed) && *text; i++)
		packed = packed << 8 | (uint8) *text++;
	return *text ? 0 : packed;
}

static Datum
remembering_float8in(PG_FUNCTION_ARGS)
{
	Numbers *numbers = fcinfo->flinfo->fn_extra;
	uint64 text = pack(PG_GETARG_CSTRING(0));

	if (text == 0 || (numbers->by_hash == NULL && ++numbers->parsed < LEAST_NUMBERS))
		return float8in(fcinfo);
	if (numbers->by_hash == NULL)
		numbers->by_hash =
			MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(Number) << NUMBER_BITS);

	Number *number = &numbers->by_hash[text * UINT64_C(0x9E3779B97F4A7C15) >> (64 - NUMBER_BITS)];

	if (number->text != text)
		*number = (Number){text, float8in(fcinfo)};
	return number->value;
}

static Datum
borrowing_textin(PG_FUNCTION_ARGS)
{
	*(EqlText *) fcinfo->flinfo->fn_extra = eql_text(PG_GETARG_CSTRING(0));
	return (Datum) 0;
}

static void
replace(FmgrInfo *input, PGFunction function, void *extra)
{
	input->fn_addr = function;
	input->fn_extra = extra;
}

void
eql_replace_input_functions(CopyFromState copy, EqlText *fields)
{
	Numbers *numbers = palloc0(sizeof(Numbers));
	ListCell *cell;

	foreach(cell, copy->attnumlist)
	{
		FmgrInfo *input = &copy->in_functions[lfirst_int(cell) - 1];

		if (input->fn_oid == F_TIMESTAMPTZ_IN)
			replace(input, remembering_timestamptz_in, palloc0(sizeof(LastTime)));
		else if (input->fn_oid == F_FLOAT8IN)
			replace(input, remembering_float8in, numbers);
		else if (input->fn_oid == F_TEXTIN)
			replace(input, borrowing_textin, &fields[lfirst_int(cell) - 1]);
	}
}
