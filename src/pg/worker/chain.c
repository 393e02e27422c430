/*
 * chain.c
 *	  How far a rule may run, given the rules that write its streams.
 *
 * A rule's rows become entries of the journal with the stamp of the instant at which it emitted
 * them, after the transaction of that instant. A reader may therefore take that transaction, but
 * nothing later, until each writer has delivered the whole instant. This holds within a worker and
 * between workers alike, so what a reader sees depends on neither.
 */
#include "postgres.h"

#include "pg/worker/worker.h"

/* A version of a rule, as the writer of one stream. */
typedef struct Writer
{
	int32 lineage;
	int32 team;
	int32 version;
	EqlTime since;
	EqlPosition until; /* the record that ends the version */
} Writer;

typedef struct Bound
{
	EqlTime stamp; /* the first instant that is not complete */
	EqlHold hold;
} Bound;

/* A stream that rules write. */
typedef struct Feed
{
	int32 stream;
	EQL_VECTOR(Writer) writers;
	Bound bound;
} Feed;

/* How far a writer has come. */
typedef struct Frontier
{
	EqlPosition position;
	EqlHold hold;
} Frontier;

static EQL_VECTOR(Feed) feeds;

/* Those of other workers, while limits are being set. */
static EqlBoard *boards[EQL_MAX_WORKERS];

static Feed *
find_feed(int32 stream)
{
	EQL_EACH(feed, feeds)
		if (feed->stream == stream)
			return feed;
	return NULL;
}

/* Ends the rule's earlier versions. Returns false if this one, or a later one, is known already. */
static bool
end_earlier(int32 lineage, int32 version, EqlPosition at)
{
	bool is_new = true;

	EQL_EACH(feed, feeds)
		EQL_EACH(writer, feed->writers)
		{
			if (writer->lineage != lineage)
				continue;
			if (version != 0 && writer->version >= version)
				is_new = false;
			else
				writer->until = eql_position_min(writer->until, at);
		}
	return is_new;
}

void
eql_chain_note(int32 lineage, int32 team, int32 version, EqlPosition at)
{
	/* A version that has been forgotten has delivered all its rows. */
	const EqlDefinition *definition =
		end_earlier(lineage, version, at) && version ? eql_definition_by_id(version) : NULL;
	ListCell *cell;

	foreach(cell, definition ? definition->writes : NIL)
	{
		if (find_feed(lfirst_int(cell)) == NULL)
			EQL_PUSH(eql_worker.heap, feeds, {.stream = lfirst_int(cell)});

		Feed *feed = find_feed(lfirst_int(cell));

		EQL_PUSH(eql_worker.heap, feed->writers,
				 {lineage, team, version, at.stamp, EQL_POSITION_END});
	}
}

static int
compare_lineage(const void *lineage, const void *rule)
{
	int32 a = *(const int32 *) lineage, b = ((const EqlBoardRule *) rule)->lineage;

	return (a > b) - (a < b);
}

/* A rule that its worker does not have is one that the worker's rule of facts has yet to start. */
static Frontier
frontier_of(const Writer *writer)
{
	int worker = eql_worker_of(writer->team, eql_workers);

	if (worker == eql_worker.number)
	{
		const EqlRunner *runner = eql_runner_find(writer->lineage);

		if (runner == NULL)
			return (Frontier){eql_worker.facts->position};
		return (Frontier){runner->head.ended ? EQL_POSITION_END : runner->delivered, runner->hold};
	}
	if (boards[worker] == NULL &&
		(boards[worker] = eql_board_read(eql_worker.database, worker)) == NULL)
		return (Frontier){};

	const EqlBoardRule *rule =
		bsearch(&writer->lineage, boards[worker]->rules, boards[worker]->nrules,
				sizeof(EqlBoardRule), compare_lineage);

	if (rule == NULL)
		return (Frontier){boards[worker]->rules[0].frontier};
	return (Frontier){rule->ended ? EQL_POSITION_END : rule->frontier, rule->hold};
}

static Bound
tighten(Bound bound, Bound other)
{
	if (other.stamp >= eql_worker.horizon)
		return bound;
	return (Bound){Min(bound.stamp, other.stamp), Max(bound.hold, other.hold)};
}

static Bound
bound_of(const Writer *writer, Frontier frontier)
{
	return (Bound){Max(frontier.position.stamp, writer->since), frontier.hold};
}

/*
 * Drops the writers that have finished, sets the feed's bound, and tightens that of the rule of
 * facts. New rules wait for that one, so it waits for no writer that is held up or catching up.
 */
static void
survey(Feed *feed, Bound *facts)
{
	int kept = 0;

	feed->bound = (Bound){EQL_NEVER};
	EQL_EACH(writer, feed->writers)
	{
		Frontier frontier = frontier_of(writer);
		Bound bound = bound_of(writer, frontier);

		if (eql_position_before(writer->until, frontier.position) ||
			frontier.position.stamp == EQL_NEVER)
			continue;
		feed->writers.items[kept++] = *writer;
		feed->bound = tighten(feed->bound, bound);
		if (bound.hold == EQL_HOLD_NONE && bound.stamp >= eql_worker.facts->position.stamp)
			*facts = tighten(*facts, bound);
	}
	feed->writers.count = kept;
}

/* The engine gives a rule its own rows at once, so it does not wait for those. */
static Bound
bound_for(const EqlRunner *runner)
{
	const EqlDefinition *definition = runner->program.definition;
	Bound bound = {EQL_NEVER};
	ListCell *cell;

	foreach(cell, definition->reads)
	{
		const Feed *feed = find_feed(lfirst_int(cell));

		if (feed && !list_member_int(definition->writes, feed->stream))
			bound = tighten(bound, feed->bound);
		else if (feed)
			EQL_EACH(writer, feed->writers)
				if (writer->lineage != runner->head.lineage)
					bound = tighten(bound, bound_of(writer, frontier_of(writer)));
	}
	return bound;
}

static void
set_limit(EqlRunner *runner, Bound bound)
{
	runner->hold = bound.hold;
	runner->limit =
		eql_position_min(eql_position_at(eql_worker.horizon), (EqlPosition){bound.stamp, 1, 0});
	if (runner->skip_to.stamp != 0)
		runner->limit = runner->delivered;
}

void
eql_chain_set_limits(void)
{
	Bound facts = {EQL_NEVER};

	EQL_EACH(feed, feeds)
		survey(feed, &facts);
	EQL_EACH_RUNNER(runner)
	{
		if (runner == eql_worker.facts)
			set_limit(runner, facts);
		else if (eql_is_loaded(runner))
			set_limit(runner, feeds.count > 0 ? bound_for(runner) : (Bound){EQL_NEVER});
	}
	for (int i = 0; i < eql_workers; i++)
	{
		if (boards[i])
			pfree(boards[i]);
		boards[i] = NULL;
	}
}

bool
eql_chain_has_upstream(const EqlRunner *runner)
{
	EQL_EACH(feed, feeds)
		if (list_member_int(runner->program.definition->reads, feed->stream))
			return true;
	return false;
}

bool
eql_chain_exists(void)
{
	EQL_EACH(feed, feeds)
		if (feed->writers.count > 0)
			return true;
	return false;
}
