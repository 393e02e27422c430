/*
 * methods.c
 *	  The methods of numbers, strings and events in a find query.
 */
#include "lang/find/find.h"

typedef struct Method Method;

/* Gets the receiver and then the arguments, of the types that the method lists. */
typedef const EqlExpr *(*LowerMethod)(EqlQry *qry, const Method *method, const EqlExpr **args,
									  const EqlToken *at);

struct Method
{
	const char *name;
	const char *signature; /* a letter for the receiver and each argument: see type_of() */
	LowerMethod lower;
	EqlOp op;
	EqlType result;
};

/* "n" is an integer or a float, whichever it is given, and has no one type. */
static EqlType
type_of(char letter)
{
	switch (letter)
	{
		case 'i':
			return EQL_TYPE_INT;
		case 's':
			return EQL_TYPE_TEXT;
		case 't':
			return EQL_TYPE_TIME;
		default:
			return EQL_TYPE_FLOAT;
	}
}

static const EqlExpr *
lower_plain(EqlQry *qry, const Method *method, const EqlExpr **args, const EqlToken *at)
{
	return eql_expr(qry->heap,
					(EqlExpr){.op = method->op,
							  .type = method->result,
							  .offset = at->offset,
							  .detail = method->result == EQL_TYPE_FLOAT ? EQL_QRY_IEEE : 0,
							  .nargs = (int) strlen(method->signature),
							  .args = args});
}

static const EqlExpr *
lower_cast(EqlQry *qry, const Method *method, const EqlExpr **args, const EqlToken *at)
{
	return eql_cast(qry->heap, args[0], method->result);
}

static const EqlExpr *
lower_seconds(EqlQry *qry, const Method *method, const EqlExpr **args, const EqlToken *at)
{
	return eql_qry_seconds(qry, args[0]);
}

static const EqlExpr *
lower_arithmetic(EqlQry *qry, const Method *method, const EqlExpr **args, const EqlToken *at)
{
	return eql_arithmetic(qry->heap, method->op, 0, args[0], args[1], at);
}

static const EqlExpr *
lower_rounding(EqlQry *qry, const Method *method, const EqlExpr **args, const EqlToken *at)
{
	if (args[0]->type == EQL_TYPE_INT)
		return args[0];
	return eql_cast(qry->heap, EQL_EXPR(qry->heap, method->op, EQL_TYPE_FLOAT, args[0]),
					EQL_TYPE_INT);
}

static const EqlExpr *
lower_is_nan(EqlQry *qry, const Method *method, const EqlExpr **args, const EqlToken *at)
{
	return EQL_TEST(qry->heap, EQL_OP_NOT,
					eql_comparison(qry->heap, EQL_OP_EQ, args[0], args[0], at));
}

static const Method methods[] = {
	{"toFloat", "n", lower_cast, .result = EQL_TYPE_FLOAT},
	{"toDecimal", "n", lower_cast, .result = EQL_TYPE_FLOAT},
	{"abs", "n", lower_arithmetic, EQL_OP_ABS},
	{"min", "nn", lower_arithmetic, EQL_OP_LEAST},
	{"max", "nn", lower_arithmetic, EQL_OP_GREATEST},
	{"sqrt", "f", lower_plain, EQL_OP_SQRT, EQL_TYPE_FLOAT},
	{"pow", "ff", lower_plain, EQL_OP_POWER, EQL_TYPE_FLOAT},
	{"exp", "f", lower_plain, EQL_OP_EXP, EQL_TYPE_FLOAT},
	{"ln", "f", lower_plain, EQL_OP_LN, EQL_TYPE_FLOAT},
	{"log10", "f", lower_plain, EQL_OP_LOG10, EQL_TYPE_FLOAT},
	{"isNaN", "f", lower_is_nan},
	{"formatFixed", "fi", lower_plain, EQL_OP_FORMAT_FIXED, EQL_TYPE_TEXT},
	{"floor", "n", lower_rounding, EQL_OP_FLOOR},
	{"ceil", "n", lower_rounding, EQL_OP_CEIL},
	{"round", "n", lower_rounding, EQL_OP_ROUND_EVEN},

	{"length", "s", lower_plain, EQL_OP_LENGTH, EQL_TYPE_INT},
	{"toUpper", "s", lower_plain, EQL_OP_UPPER, EQL_TYPE_TEXT},
	{"toLower", "s", lower_plain, EQL_OP_LOWER, EQL_TYPE_TEXT},
	{"ltrim", "s", lower_plain, EQL_OP_TRIM_LEFT, EQL_TYPE_TEXT},
	{"rtrim", "s", lower_plain, EQL_OP_TRIM_RIGHT, EQL_TYPE_TEXT},
	{"toInteger", "s", lower_cast, .result = EQL_TYPE_INT},
	{"toFloat", "s", lower_cast, .result = EQL_TYPE_FLOAT},
	{"replaceAll", "sss", lower_plain, EQL_OP_REPLACE, EQL_TYPE_TEXT},
	{"find", "ss", lower_plain, EQL_OP_FIND, EQL_TYPE_INT},
	{"substring", "sii", lower_plain, EQL_OP_SLICE, EQL_TYPE_TEXT},

	{"toFloat", "t", lower_seconds},
};

#define MAX_OPERANDS 3

bool
eql_qry_is_method(const EqlToken *name)
{
	return eql_find_entry(EQL_NAME_TABLE(methods), name) != NULL;
}

static const Method *
require_method(EqlQry *qry, EqlType receiver, const EqlToken *name)
{
	EqlSuggestion suggestion = {.typed = name->text};

	eql_suggest(&suggestion, "toString");
	for (int i = 0; i < EQL_LENGTH(methods); i++)
	{
		if (!eql_widens(receiver, type_of(methods[i].signature[0])))
			continue;
		if (strcmp(methods[i].name, name->text) == 0)
			return &methods[i];
		eql_suggest(&suggestion, methods[i].name);
	}
	eql_fail_unknown(qry->host, &suggestion, EQL_ERROR_UNDEFINED_FUNCTION, name->offset,
					 eql_printf(qry->heap, "for type %s, method", eql_type_name(receiver)));
}

/* A field as it is written in an event: a string has quotes and escapes. */
static const EqlExpr *
field_to_string(EqlQry *qry, const EqlExpr *field)
{
	static const char *const escapes[][2] = {
		{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}, {"\t", "\\t"}};
	EqlHeap *heap = qry->heap;
	const EqlExpr *quote = eql_text_constant(heap, "\"");
	const EqlExpr *text = eql_cast(heap, field, EQL_TYPE_TEXT);

	if (field->type == EQL_TYPE_TEXT)
	{
		for (int i = 0; i < EQL_LENGTH(escapes); i++)
			text = EQL_EXPR(heap, EQL_OP_REPLACE, EQL_TYPE_TEXT, text,
							eql_text_constant(heap, escapes[i][0]),
							eql_text_constant(heap, escapes[i][1]));
		text = EQL_EXPR(heap, EQL_OP_CONCAT, EQL_TYPE_TEXT, quote, text, quote);
	}
	return EQL_EXPR(heap, EQL_OP_COALESCE, EQL_TYPE_TEXT, text, eql_text_constant(heap, "null"));
}

static const EqlExpr *
event_to_string(EqlQry *qry, int source)
{
	EqlHeap *heap = qry->heap;
	const EqlQryType *type = qry->input_of[source]->type;
	EqlExprs parts = {};

	EQL_PUSH(heap, parts,
			 eql_text_constant(heap, eql_printf(heap, "%s%s(", type->package, type->name)));
	for (int i = 0; i < type->nfields; i++)
	{
		if (i > 0)
			EQL_PUSH(heap, parts, eql_text_constant(heap, ","));
		EQL_PUSH(heap, parts, field_to_string(qry, eql_qry_column_of(qry, source, i)));
	}
	EQL_PUSH(heap, parts, eql_text_constant(heap, ")"));
	return eql_choose(qry->heap, eql_qry_is_bound(qry, source),
					  eql_expr_of(heap, EQL_OP_CONCAT, EQL_TYPE_TEXT, parts.items, parts.count),
					  NULL);
}

static const EqlExpr *
lower_to_string(EqlQry *qry, const EqlNode *node)
{
	const EqlNode *receiver = node->args.items[0];
	int source = eql_qry_event(qry, receiver);

	eql_check_arity(qry->host, node->token, node->args.count - 1, 0, 0);
	if (source >= 0)
		return event_to_string(qry, source);
	return eql_cast(qry->heap, eql_qry_lower(qry, receiver), EQL_TYPE_TEXT);
}

const EqlExpr *
eql_qry_lower_method(EqlQry *qry, const EqlNode *node)
{
	const EqlToken *name = node->token;

	if (strcmp(name->text, "toString") == 0)
		return lower_to_string(qry, node);

	const EqlExpr *args[MAX_OPERANDS] = {eql_qry_lower(qry, node->args.items[0])};
	const Method *method = require_method(qry, args[0]->type, name);
	int count = (int) strlen(method->signature);

	eql_check_arity(qry->host, name, node->args.count - 1, count - 1, count - 1);
	for (int i = 0; i < count; i++)
	{
		const EqlExpr *arg = i == 0 ? args[0] : eql_qry_lower(qry, node->args.items[i]);
		char letter = method->signature[i];

		args[i] = letter == 'n' ? eql_number(qry->heap, arg, name)
								: eql_widen(qry->heap, arg, type_of(letter), name);
	}
	return method->lower(qry, method, args, name);
}
