/*
 * pattern.c
 *	  An EQL pattern's tags, filters and timers, and whether anything bounds its memory.
 */
#include "lang/eql/from.h"

typedef struct Resolver
{
	const EqlScope *scope;
	uint64_t point_maps;
	int count; /* of operators and atoms so far */
} Resolver;

/* A tag may be used again for the same stream, as in "a = X(...) or a = X(...)". */
static int
resolve_atom(Resolver *resolver, const EqlStreamSyntax *syntax)
{
	const EqlScope *scope = resolver->scope;
	const EqlToken *tag = syntax->alias;
	EqlSource atom = {.name = tag ? tag->text : NULL,
					  .stream = eql_require_stream(scope->compiler, syntax->name)};
	int namesake = tag ? eql_find_source(scope, tag->name) : -1;

	if (namesake >= 0 && scope->query->sources.items[namesake].stream != atom.stream)
		eql_fail(scope->heap->host, EQL_ERROR_DUPLICATE, tag->offset,
				 "tag \"%.200s\" is already used for another stream", tag->text);

	int source = eql_add_source(scope->heap, scope->query, atom, syntax->name->offset);

	resolver->point_maps |= eql_resolve_source(scope, source, syntax);
	return source;
}

static void
resolve_timer(const EqlScope *scope, const EqlPeriodSyntax *period, EqlPattern *timer)
{
	EqlScope inner = eql_scope_for(scope, period->timer.text, 0);

	if (period->count == NULL)
	{
		timer->duration = period->length;
		return;
	}

	const EqlExpr *count =
		eql_coerce_to_number(scope, eql_resolve(&inner, period->count), &period->timer);

	timer->computed = eql_microseconds(scope->heap, count, period->length);
}

static void
check_repeatable(EqlHost *host, const EqlPattern *operand)
{
	if (operand->kind == EQL_PATTERN_INTERVAL && !operand->computed && operand->duration == 0)
		eql_fail(host, EQL_ERROR_INVALID, operand->offset,
				 "\"every\" needs a timer:interval with a positive duration");
}

static const EqlPattern *
resolve(Resolver *resolver, const EqlPatternSyntax *syntax, int depth)
{
	EqlHeap *heap = resolver->scope->heap;
	EqlPattern *pattern = EQL_NEW(heap, EqlPattern);

	eql_check_room(heap->host, depth, EQL_MAX_DEPTH, syntax->offset, "levels in a pattern");
	eql_check_room(heap->host, resolver->count++, EQL_MAX_ITEMS, syntax->offset,
				   "parts of a pattern");
	pattern->kind = syntax->kind;
	pattern->offset = syntax->offset;
	if (syntax->kind == EQL_PATTERN_EVENT)
		pattern->source = resolve_atom(resolver, &syntax->event);
	if (syntax->kind == EQL_PATTERN_INTERVAL || syntax->kind == EQL_PATTERN_WITHIN)
		resolve_timer(resolver->scope, &syntax->period, pattern);
	EQL_EACH(operand, syntax->operands)
		EQL_PUSH(heap, pattern->operands, resolve(resolver, *operand, depth + 1));
	if (syntax->kind == EQL_PATTERN_EVERY)
		check_repeatable(heap->host, pattern->operands.items[0]);
	return pattern;
}

/* Whether one start of it can match more than once. */
static bool
repeats(const EqlPattern *pattern)
{
	bool any = pattern->kind == EQL_PATTERN_EVERY;

	if (pattern->kind != EQL_PATTERN_NOT)
		EQL_EACH(operand, pattern->operands)
			any = any || repeats(*operand);
	return any;
}

/* Whether it ends in time even if no event ever comes. A "not" holds nothing up. */
static bool
gives_up(const EqlPattern *pattern)
{
	bool any = false, all = true;

	if (pattern->kind == EQL_PATTERN_EVENT || pattern->kind == EQL_PATTERN_EVERY)
		return false;
	if (pattern->operands.count < 2)
		return true;
	EQL_EACH(operand, pattern->operands)
	{
		bool ends = gives_up(*operand);

		all = all && ends;
		any = any || (ends && (*operand)->kind != EQL_PATTERN_NOT);
	}
	return all || (any && pattern->kind == EQL_PATTERN_OR);
}

/* Whether each match of one operand leaves something behind for the sake of the other. */
static bool
piles_up(const EqlPattern *pattern, int repeating, int other)
{
	return (pattern->kind == EQL_PATTERN_FOLLOWED ? other > repeating : other != repeating) &&
		   !gives_up(pattern->operands.items[other]);
}

const EqlPattern *
eql_find_unbounded_step(const EqlPattern *pattern)
{
	bool combines = pattern->kind == EQL_PATTERN_FOLLOWED || pattern->kind == EQL_PATTERN_AND;
	int repeating = -1;

	for (int i = 0; pattern->kind != EQL_PATTERN_WITHIN && i < pattern->operands.count; i++)
	{
		const EqlPattern *inner = eql_find_unbounded_step(pattern->operands.items[i]);

		if (inner)
			return inner;
		if (combines && repeating < 0 && repeats(pattern->operands.items[i]))
			repeating = i;
	}
	for (int i = 0; repeating >= 0 && i < pattern->operands.count; i++)
		if (piles_up(pattern, repeating, i))
			return pattern->operands.items[i];
	return NULL;
}

const EqlPattern *
eql_resolve_pattern(const EqlScope *scope, const EqlPatternSyntax *syntax, uint64_t *point_maps)
{
	Resolver resolver = {.scope = scope};
	const EqlPattern *pattern = resolve(&resolver, syntax, 0);
	const EqlPattern *unbounded = eql_find_unbounded_step(pattern);

	if (unbounded)
		eql_notice(
			scope->compiler, unbounded->offset, "nothing bounds the memory of this pattern",
			"Partial matches wait for ever. Add \"where timer:within(...)\" to the step that "
			"they wait for.");
	*point_maps = resolver.point_maps;
	return pattern;
}
