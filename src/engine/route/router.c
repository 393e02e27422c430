/*
 * router.c
 *	  Routes, and looking a slice up in their indexes.
 */
#include "engine/route/doze.h"

/* Past this, indexes of patterns start afresh. */
#define MOST_LEARNT ((size_t) 8 * 1024 * 1024)

#define HITS_AHEAD 16

static const EqlMapShape route_shape = {1, sizeof(EqlRoute)};

static EqlRoute *
find_route(const EqlRouter *router, int32_t stream)
{
	return eql_map_find(&router->routes, route_shape, &(EqlValue){stream});
}

EqlRoute *
eql_router_route(EqlRouter *router, int32_t stream)
{
	EqlRoute *route = find_route(router, stream);

	return route ? route
				 : eql_map_add(router->heap, &router->routes, route_shape, &(EqlValue){stream});
}

void
eql_router_invalidate(EqlRouter *router)
{
	if (router->index_heap)
		eql_heap_destroy(router->index_heap);
	router->index_heap = NULL;
	router->is_built = false;
	router->learnt = 0;
}

static bool
must_scan(const EqlPort *port)
{
	bool must = port->wants_all || port->starts_partitions;

	EQL_EACH(filter, port->filters)
		must |= (*filter)->indexed == NULL;
	return must;
}

static void
enter_port(EqlHeap *heap, const EqlPort *port)
{
	EqlRoute *route = port->route;

	/* Rules made after a stream gained columns know more of it. */
	if (route->stream == NULL || route->stream->ncolumns < port->layout->stream->ncolumns)
		route->stream = port->layout->stream;
	EQL_EACH(filter, port->filters)
		EQL_PUSH(heap, route->filters, *filter);
}

static void
enter_scanner(EqlHeap *heap, EqlRule *rule)
{
	EQL_EACH(port, rule->ports)
		(*port)->is_scanned = must_scan(*port);
	if (eql_doze_enrol(rule, heap))
		return;
	EQL_EACH(port, rule->ports)
		if ((*port)->is_scanned || rule->event_clock)
			EQL_PUSH(heap, (*port)->route->scanners, rule);
}

static void
build(EqlRouter *router, const EqlList *rules)
{
	EqlRoute *route;

	eql_router_invalidate(router);
	EQL_LIST_EACH(EqlRule, rule, link, rules)
		eql_rouse(rule);

	EqlHeap *heap = router->index_heap = eql_heap_create(router->heap->host);

	for (size_t cursor = 0; (route = eql_map_next(&router->routes, route_shape, &cursor));)
		*route = (EqlRoute){.events = route->events};
	EQL_LIST_EACH(EqlRule, rule, link, rules)
		EQL_EACH(port, rule->ports)
			if (!rule->failed)
				enter_port(heap, *port);
	for (size_t cursor = 0; (route = eql_map_next(&router->routes, route_shape, &cursor));)
		eql_route_build_indexes(route, heap);
	EQL_LIST_EACH(EqlRule, rule, link, rules)
		enter_scanner(heap, rule);
	router->is_built = true;
}

static void
link_hit(EqlRouter *router, const EqlSlice *slice, int hit)
{
	EqlFilter *filter = router->hits.items[hit].target->filter;

	if (filter->hits.slice == slice->serial)
		router->hits.items[filter->hits.last].next = hit;
	else
	{
		filter->hits = (EqlHits){slice->serial, hit, hit};
		filter->port->hit_slice = slice->serial;
		eql_router_touch(router, router->hits.items[hit].target->rule, slice);
	}
	filter->hits.last = hit;
}

/* Among thousands of rules, each that is hit is far from the cache. Their waits can overlap. */
static void
link_hits(EqlRouter *router, const EqlSlice *slice)
{
	for (int hit = -HITS_AHEAD; hit < router->hits.count; hit++)
	{
		if (hit + HITS_AHEAD < router->hits.count)
		{
			const EqlTarget *target = router->hits.items[hit + HITS_AHEAD].target;

			eql_prefetch(target->filter, sizeof(EqlFilter));
			eql_prefetch(target->rule, sizeof(EqlRule));
		}
		if (hit >= 0)
			link_hit(router, slice, hit);
	}
}

EQL_INLINE void
aim(EqlRouter *router, const EqlRoute *route, const EqlTarget *target, int row)
{
	const EqlView *view = route->view;

	if (target->guard_column >= 0)
	{
		const EqlChunkColumn *column = eql_view_column(view, route->stream, target->guard_column);
		EqlValue value =
			column ? eql_int(column->values[(view->first + row) & column->mask]) : EQL_NULL;

		if (!((value.f >= target->low) & (value.f <= target->high)))
			return;
	}
	EQL_PUSH(router->heap, router->hits, {target, row, -1});
}

static void
look_up_keys(EqlRouter *router, const EqlRoute *route, const EqlColumnIndex *index,
			 const EqlUnaligned64 *values)
{
	int count = 0;

	EQL_RESERVE(router->heap, router->sieved, route->view->count);

	uint16_t *rows = router->sieved.items;

	for (int row = 0; row < route->view->count; row++)
	{
		uint64_t hash = eql_sieve_hash(index, values[row]);

		rows[count] = (uint16_t) row;
		count += (int) (index->sieve[hash / 64] >> hash % 64 & 1);
	}
	for (int n = 0; n < count; n++)
	{
		EqlValue key = eql_int(values[rows[n]]);
		const EqlTargets *targets = eql_map_find(&index->keys, EQL_INDEX_KEYS, &key);

		for (int i = 0; targets && i < targets->count; i++)
			aim(router, route, &targets->items[i], rows[n]);
	}
}

/* The patterns that a symbol may be like. */
typedef EQL_VECTOR(const EqlTargets *) Patterns;

static const EqlMapShape patterns_shape = {1, sizeof(Patterns)};

static const Patterns *
learn(EqlRouter *router, EqlColumnIndex *index, const EqlSymbols *symbols, EqlValue symbol)
{
	EqlHeap *heap = router->index_heap;
	Patterns *learnt = eql_map_add(heap, &index->learnt, patterns_shape, &symbol);
	EqlText text = eql_symbol_text(symbols, symbol);

	EQL_EACH(affixes, index->affixes)
	{
		if (affixes->start + affixes->end > text.length)
			continue;

		EqlValue key = eql_affix_key(*affixes, text);
		const EqlTargets *targets = eql_map_find(&index->keys, EQL_INDEX_KEYS, &key);

		/* Hashes may collide, and no filter must get an event twice. */
		EQL_EACH(known, *learnt)
			targets = *known == targets ? NULL : targets;
		if (targets)
			EQL_PUSH(heap, *learnt, targets);
	}
	router->learnt += 1 + (size_t) learnt->count;
	return learnt;
}

static void
look_up_patterns(EqlRouter *router, const EqlRoute *route, EqlColumnIndex *index,
				 const EqlUnaligned64 *values)
{
	for (int row = 0; row < route->view->count; row++)
	{
		EqlValue symbol = eql_int(values[row]);

		if (eql_is_null(symbol))
			continue;

		const Patterns *patterns = eql_map_find(&index->learnt, patterns_shape, &symbol);

		if (patterns == NULL)
			patterns = learn(router, index, route->view->slice->symbols, symbol);
		EQL_EACH(targets, *patterns)
			EQL_EACH(target, **targets)
				aim(router, route, target, row);
	}
}

static void
look_up(EqlRouter *router, const EqlRoute *route, EqlColumnIndex *index)
{
	const EqlView *view = route->view;
	const EqlUnaligned64 *values =
		eql_view_values(view, route->stream, index->column, eql_all_rows(view));
	bool is_float = route->stream->columns[index->column].type == EQL_TYPE_FLOAT;

	if (index->sign == 0)
	{
		if (index->of_patterns)
			look_up_patterns(router, route, index, values);
		else
			look_up_keys(router, route, index, values);
		return;
	}
	for (int row = 0; row < view->count; row++)
	{
		double value = (is_float ? eql_int(values[row]).f : (double) values[row]) * index->sign;

		for (int i = 0; i < index->bounds.count && index->bounds.items[i].limit <= value; i++)
			aim(router, route, &index->bounds.items[i].target, row);
	}
}

/* Returns the route of the view's stream, if a rule reads that and the view has events. */
static EqlRoute *
enter_view(const EqlRouter *router, const EqlView *view)
{
	EqlRoute *route = view->count ? find_route(router, view->section->stream) : NULL;

	if (route)
	{
		route->view = view;
		route->slice = view->slice->serial;
	}
	return route;
}

void
eql_router_run_for(EqlRouter *router, EqlRule *rule, const EqlSlice *slice)
{
	uint64_t events = 0;

	eql_router_invalidate(router);
	router->hits.count = router->touched.count = router->bedded.count = 0;
	EQL_EACH(view, slice->views)
	{
		const EqlRoute *route = enter_view(router, view);
		bool reads = false;

		EQL_EACH(port, rule->ports)
			reads |= (*port)->route == route;
		events += reads ? (uint64_t) view->count : 0;
	}
	EQL_EACH(port, rule->ports)
	{
		(*port)->is_scanned = true;
		EQL_EACH(filter, (*port)->filters)
			(*filter)->indexed = NULL;
	}
	rule->events_in += events;
	if (events > 0)
		EQL_PUSH(router->heap, router->touched, rule);
	router->scanning = router->touched.count;
}

void
eql_router_run(EqlRouter *router, const EqlList *rules, EqlSlice *slice)
{
	if (!router->is_built || router->learnt > MOST_LEARNT)
		build(router, rules);
	router->hits.count = router->touched.count = router->bedded.count = 0;
	EQL_EACH(view, slice->views)
	{
		EqlRoute *route = enter_view(router, view);

		if (route == NULL)
			continue;
		route->events += (uint64_t) view->count;
		if (route->dozers.beds.count > 0)
			EQL_PUSH(router->heap, router->bedded, route);
		EQL_EACH(rule, route->scanners)
			eql_router_touch(router, *rule, slice);
		EQL_EACH(index, route->indexes)
			look_up(router, route, *index);
	}
	router->scanning = router->touched.count;
	link_hits(router, slice);
}

EqlSelection
eql_router_select(const EqlRouter *router, const EqlFilter *filter, const EqlView *view,
				  uint16_t *into)
{
	EqlSelection selection = eql_all_rows(view);

	if (filter->indexed)
	{
		selection = (EqlSelection){0, into};
		for (int hit = filter->hits.slice == view->slice->serial ? filter->hits.first : -1;
			 hit >= 0; hit = router->hits.items[hit].next)
			into[selection.count++] = (uint16_t) router->hits.items[hit].row;
	}

	/* Only an index of keys is exact: one of bounds rounds, and includes the bound itself. */
	for (int i = 0; i < filter->tests.count && selection.count > 0; i++)
		if (&filter->tests.items[i] != filter->indexed || filter->indexed->keys.count == 0)
			selection = eql_apply_test(filter, &filter->tests.items[i], view, selection, into);
	return selection;
}
