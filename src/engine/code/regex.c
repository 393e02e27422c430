/*
 * regex.c
 *	  REGEXP, through PCRE2, with all its memory in the rule's heap.
 *
 * There is no JIT: its code would lie outside the heap, and a memo answers for most events anyway.
 */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "engine/code/build.h"

#define MATCH_LIMIT 10000000
#define HEAP_LIMIT_KB 32768

typedef struct EqlRegexContext
{
	pcre2_compile_context *compile;
	pcre2_match_context *match;
	pcre2_match_data *data;
} EqlRegexContext;

/* The last pattern that one REGEXP has met. */
typedef struct Regex
{
	pcre2_code *compiled; /* NULL if the pattern is bad */
	int error;
	bool constant;
	EqlValue pattern;
	uint32_t sweeps;
} Regex;

static void *
allocate(size_t size, void *heap)
{
	size_t *block = eql_alloc(heap, sizeof(size_t) + size);

	*block = sizeof(size_t) + size;
	return block + 1;
}

static void
release(void *memory, void *heap)
{
	if (memory)
		eql_free(heap, (size_t *) memory - 1, ((size_t *) memory)[-1]);
}

static void
make_context(EqlRule *rule)
{
	pcre2_general_context *general = pcre2_general_context_create(allocate, release, rule->heap);

	rule->regex = EQL_NEW(rule->heap, EqlRegexContext);
	rule->regex->compile = pcre2_compile_context_create(general);
	rule->regex->match = pcre2_match_context_create(general);
	rule->regex->data = pcre2_match_data_create(1, general);
	pcre2_set_match_limit(rule->regex->match, MATCH_LIMIT);
	pcre2_set_heap_limit(rule->regex->match, HEAP_LIMIT_KB);
}

static void
compile(EqlRule *rule, Regex *regex, EqlValue pattern)
{
	EqlText text = eql_symbol_text(rule->symbols, pattern);
	uint32_t options = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C |
					   PCRE2_ANCHORED | PCRE2_ENDANCHORED;
	PCRE2_SIZE offset;

	pcre2_code_free(regex->compiled);
	regex->compiled = pcre2_compile((PCRE2_SPTR) text.bytes, text.length, options, &regex->error,
									&offset, rule->regex->compile);
	regex->pattern = pattern;
	regex->sweeps = rule->symbols->sweeps;
}

[[noreturn]] static void
fail(EqlRule *rule, const char *what, int error, int offset)
{
	PCRE2_UCHAR reason[120];

	pcre2_get_error_message(error, reason, sizeof(reason));
	eql_fail(rule->host, EQL_ERROR_REGEX, offset, "%s: %s", what, (const char *) reason);
}

/* A bad pattern that comes with an event gives NULL: data should not stop a rule. */
EQL_FUNCTION(run_regexp)
{
	EQL_TEXT_OPERAND(text, 0);
	EQL_OPERAND(pattern, 1);
	EqlRule *rule = frame->rule;
	Regex *regex = code->data;

	if (!regex->constant &&
		(pattern.i != regex->pattern.i || regex->sweeps != rule->symbols->sweeps))
		compile(rule, regex, pattern);
	if (regex->compiled == NULL)
		return EQL_NULL;

	int result = pcre2_match(regex->compiled, (PCRE2_SPTR) text.bytes, text.length, 0, 0,
							 rule->regex->data, rule->regex->match);

	rule->host->methods->check_interrupts(rule->host);
	if (result < PCRE2_ERROR_NOMATCH)
	{
		eql_hint(rule->host, "Avoid repeating a group that itself repeats, as in (a+)+.");
		fail(rule, "regular expression takes too much work", result, -1);
	}
	return eql_int(result >= 0);
}

EqlFunction
eql_choose_regex(EqlRunner *runner, const EqlExpr *expr, EqlCode *code)
{
	if (expr->op != EQL_OP_REGEXP)
		return NULL;

	EqlRule *rule = runner->rule;
	Regex *regex = code->data = EQL_NEW(rule->heap, Regex);
	const EqlExpr *pattern = expr->args[1];
	EqlValue constant = eql_is_constant(pattern) ? eql_constant_value(runner, pattern) : EQL_NULL;

	if (rule->regex == NULL)
		make_context(rule);
	regex->constant = !eql_is_null(constant);
	if (regex->constant)
		compile(rule, regex, constant);
	if (regex->constant && regex->compiled == NULL)
		fail(rule, "invalid regular expression for REGEXP", regex->error, pattern->offset);
	return run_regexp;
}
