/*
 * test_search_model.c
 *	  Random find queries, run by the engine and by a model that tries every way to bind the names.
 */
#include "rig.h"

#define MAX_NAMES 4
#define NTYPES 2
#define NEVENTS 24
#define BLOCKER MAX_NAMES /* the name z */
#define LEADING (1U << (MAX_NAMES + 1))
#define TRAILING (1U << (MAX_NAMES + 2))

typedef struct Event
{
	int type, n, second, g;
} Event;

typedef struct Input
{
	int within, retain; /* 0 for none */
	bool unique;
} Input;

typedef struct Node
{
	const char *op; /* NULL for a name */
	unsigned names;
	const struct Node *left, *right;
} Node;

/* left.g op right.g; or if the two are one name, left.g op 1. */
typedef struct Condition
{
	int left, right;
	const char *op; /* NULL for none */
} Condition;

typedef struct Query
{
	Input inputs[NTYPES];
	int nnames;
	int types[MAX_NAMES + 1];
	Node nodes[2 * MAX_NAMES];
	int nnodes;
	bool every;
	int leading, trailing; /* seconds */
	Condition where[2];
	int within;
	unsigned within_range; /* names and waits; 0 with no "between" */
	bool without;
	unsigned without_range;
	Condition without_where;
} Query;

typedef struct Binding
{
	const Event *events[MAX_NAMES + 1];
	unsigned bound;
} Binding;

typedef struct Model
{
	TestRandom random;
	EqlHeap *heap;
	Query query;
	Event events[NEVENTS];
	const Event *latest;
	EQL_VECTOR(Binding) candidates;
	EqlBuffer text, script, rows;
} Model;

static const char letters[] = "abcdzwt";

#define SAY(buffer, ...) eql_buffer_printf(model->heap, &model->buffer, __VA_ARGS__)

static int
below(Model *model, int bound)
{
	return test_below(&model->random, bound);
}

static const Node *
make_pattern(Model *model, int size)
{
	static const char *const ops[] = {"->", "->", "and", "or"};
	Query *query = &model->query;
	Node *node = &query->nodes[query->nnodes++];

	if (size == 1)
	{
		int name = query->nnames++;

		query->types[name] = below(model, NTYPES);
		node->names = 1U << name;
		SAY(text, "%c as %c", 'A' + query->types[name], letters[name]);
		return node;
	}

	int left = 1 + below(model, size - 1);

	node->op = TEST_PICK(&model->random, ops);
	SAY(text, "(");
	node->left = make_pattern(model, left);
	SAY(text, " %s ", node->op);
	node->right = make_pattern(model, size - left);
	SAY(text, ")");
	node->names = node->left->names | node->right->names;
	return node;
}

static bool
crosses_or(const Query *query, unsigned names)
{
	for (const Node *node = query->nodes; node < query->nodes + query->nnodes; node++)
		if (node->op && node->op[0] == 'o' && (names & node->left->names) &&
			(names & node->right->names))
			return true;
	return false;
}

static Condition
make_condition(Model *model, int left)
{
	static const char *const ops[] = {"=", "!=", "<", NULL};
	Condition condition = {left, below(model, model->query.nnames), TEST_PICK(&model->random, ops)};

	if (below(model, 3) == 0 || crosses_or(&model->query, 1U << left | 1U << condition.right))
		condition.right = left;
	if (condition.op && condition.right == left)
		SAY(text, " where %c.g %s 1", letters[left], condition.op);
	else if (condition.op)
		SAY(text, " where %c.g %s %c.g", letters[left], condition.op, letters[condition.right]);
	return condition;
}

static unsigned
make_range(Model *model)
{
	const Query *query = &model->query;
	unsigned range =
		(unsigned) test_random(&model->random) &
		(query->nodes[0].names | (query->leading ? LEADING : 0) | (query->trailing ? TRAILING : 0));

	if (__builtin_popcount(range) < 2)
		return 0;
	SAY(text, " between (");
	for (int i = 0; letters[i]; i++)
		if (range & 1U << i)
			SAY(text, " %c", letters[i]);
	SAY(text, ")");
	return range;
}

static void
make_input(Model *model, int type)
{
	Input *input = &model->query.inputs[type];

	input->within = below(model, 3) ? 2 + below(model, 6) : 0;
	input->retain = input->within && below(model, 2) ? 0 : 1 + below(model, 4);
	input->unique = below(model, 4) == 0;
	SAY(text, "%c()", 'A' + type);
	if (input->within)
		SAY(text, " within %d", input->within);
	if (input->retain)
		SAY(text, " retain %d", input->retain);
	SAY(text, "%s; ", input->unique ? " with unique g" : "");
}

static void
make_clauses(Model *model)
{
	Query *query = &model->query;

	for (int i = 0; i < EQL_LENGTH(query->where); i++)
		query->where[i] = make_condition(model, below(model, query->nnames));
	if (below(model, 3) == 0)
	{
		query->within = 1 + below(model, 7);
		SAY(text, " within %d", query->within);
		query->within_range = make_range(model);
	}
	query->without = below(model, 2);
	if (query->without)
	{
		query->types[BLOCKER] = below(model, NTYPES);
		SAY(text, " without %c as z", 'A' + query->types[BLOCKER]);
		query->without_range = make_range(model);
		query->without_where = make_condition(model, BLOCKER);
	}
}

/* A row has each name's n; with "every", in the second oldest candidate, and then their number. */
static void
make_block(Model *model)
{
	const Query *query = &model->query;

	for (int name = 0; query->every && name < query->nnames; name++)
		SAY(text, " select nth(%c.n, 1) as n%c", letters[name], letters[name]);
	SAY(text, "%s { send Out(", query->every ? " select count() as total" : "");
	for (int name = 0; name < query->nnames; name++)
		SAY(text, query->every ? "n%c, " : "%c.n, ", letters[name]);
	SAY(text, "%s) to \"\"; } }", query->every ? "total" : "1");
}

static void
make_query(Model *model)
{
	Query *query = &model->query;

	SAY(text, "event A { integer n; integer g; } event B { integer n; integer g; } ");
	SAY(text, "query Q { inputs { ");
	for (int type = 0; type < NTYPES; type++)
		make_input(model, type);
	query->every = below(model, 3) == 0;
	query->leading = below(model, 4) ? 0 : 1 + below(model, 3);
	query->trailing = below(model, 3) ? 0 : 1 + below(model, 5);
	SAY(text, "} find %s", query->every ? "every " : "");
	if (query->leading)
		SAY(text, "wait(%d) as w -> ", query->leading);
	make_pattern(model, 1 + below(model, MAX_NAMES));
	if (query->trailing)
		SAY(text, " -> wait(%d) as t", query->trailing);
	make_clauses(model);
	make_block(model);
}

static bool
is_read(const Query *query, int type)
{
	for (int name = 0; name < query->nnames; name++)
		if (query->types[name] == type)
			return true;
	return query->without && query->types[BLOCKER] == type;
}

static void
make_events(Model *model)
{
	int second = 0;

	for (int n = 0; n < NEVENTS; n++)
	{
		Event *event = &model->events[n];

		second += below(model, 20) ? below(model, 3) : 15;
		*event = (Event){below(model, NTYPES), n, second, below(model, 3)};
		if (is_read(&model->query, event->type))
			SAY(script, "%d %c n=%d g=%d; ", second * 1000, 'A' + event->type, n, event->g);
	}
	SAY(script, "%d", (second + 10) * 1000);
}

static bool
is_in_window(const Model *model, const Event *event)
{
	const Input *input = &model->query.inputs[event->type];
	int newer = 0;

	for (const Event *other = event + 1; other <= model->latest; other++)
		if (other->type == event->type &&
			(++newer == input->retain || (input->unique && other->g == event->g)))
			return false;
	return event <= model->latest &&
		   (input->within == 0 || model->latest->second - event->second < input->within);
}

/* The oldest or the newest event under these names, of which one is bound. */
static const Event *
extreme(const Binding *binding, unsigned names, bool newest)
{
	const Event *found = NULL;

	for (int name = 0; name < MAX_NAMES; name++)
		if ((names & binding->bound & 1U << name) &&
			(found == NULL || (binding->events[name] > found) == newest))
			found = binding->events[name];
	return found;
}

static bool
matches(const Node *node, const Binding *binding)
{
	if (node->op == NULL)
		return node->names & binding->bound;

	bool either = node->op[0] == 'o';

	if (either && !(node->left->names & binding->bound))
		return matches(node->right, binding);
	if (either && !(node->right->names & binding->bound))
		return matches(node->left, binding);
	if (!matches(node->left, binding) || !matches(node->right, binding))
		return false;

	const Event *left = extreme(binding, node->left->names, true);
	const Event *right = extreme(binding, node->right->names, either);

	return either ? left == right : node->op[0] == 'a' || left < right;
}

/* Gives "skipped" if the condition names something unbound. */
static bool
holds(Condition condition, const Binding *binding, bool skipped)
{
	const Event *left = binding->events[condition.left], *right = binding->events[condition.right];

	if (condition.op == NULL)
		return true;
	if (left == NULL || right == NULL)
		return skipped;

	int other = condition.left == condition.right ? 1 : right->g;

	return condition.op[0] == '<' ? left->g < other
								  : (left->g == other) == (condition.op[0] == '=');
}

/* Events and the points of waits on one scale, where each second has room for all its events. */
#define SECOND (NEVENTS + 2)

static int
place_of(const Event *event)
{
	return event->second * SECOND + 1 + event->n;
}

static void
ends_of(const Query *query, const Binding *binding, unsigned range, int *first, int *last)
{
	if (range & LEADING)
		*first = (extreme(binding, ~0U, false)->second - query->leading + 1) * SECOND - 1;
	else
		*first = place_of(extreme(binding, range, false));
	if (range & TRAILING)
		*last = (extreme(binding, ~0U, true)->second + query->trailing) * SECOND;
	else
		*last = place_of(extreme(binding, range, true));
}

static bool
applies(unsigned range, const Binding *binding)
{
	return (range & ~(binding->bound | LEADING | TRAILING)) == 0;
}

static bool
is_too_long(const Query *query, const Binding *binding)
{
	int first, last;

	if (query->within == 0 || !applies(query->within_range, binding))
		return false;
	ends_of(query, binding, query->within_range ? query->within_range : binding->bound, &first,
			&last);
	return eql_floor_divide(last, SECOND) - eql_floor_divide(first, SECOND) >= query->within;
}

static bool
is_blocked(const Model *model, Binding binding)
{
	const Query *query = &model->query;
	unsigned range = query->without_range;
	int first, last;

	if (!query->without || !applies(range, &binding))
		return false;
	if (range == 0)
		range = binding.bound | (query->leading ? LEADING : 0) | (query->trailing ? TRAILING : 0);
	ends_of(query, &binding, range, &first, &last);
	for (const Event *event = model->events; event < model->events + NEVENTS; event++)
	{
		bool named = false;

		for (int name = 0; name < MAX_NAMES; name++)
			named |= (range & 1U << name) && binding.events[name] == event;
		binding.events[BLOCKER] = event;
		if (event->type == query->types[BLOCKER] && !named && place_of(event) > first &&
			place_of(event) < last && (event > model->latest || is_in_window(model, event)) &&
			holds(query->without_where, &binding, false))
			return true;
	}
	return false;
}

static void
try_bindings(Model *model, Binding binding, int name)
{
	const Query *query = &model->query;

	if (name == query->nnames)
	{
		if (matches(query->nodes, &binding) && holds(query->where[0], &binding, true) &&
			holds(query->where[1], &binding, true) && !is_too_long(query, &binding) &&
			!is_blocked(model, binding))
			EQL_PUSH(model->heap, model->candidates, binding);
		return;
	}
	try_bindings(model, binding, name + 1);
	binding.bound |= 1U << name;
	for (const Event *event = model->events; event <= model->latest; event++)
		if (event->type == query->types[name] && is_in_window(model, event))
		{
			binding.events[name] = event;
			try_bindings(model, binding, name + 1);
		}
}

static bool
is_contained(const Model *model, const Binding *part)
{
	EQL_EACH(whole, model->candidates)
	{
		bool contains = whole->bound != part->bound;

		for (int name = 0; contains && name < MAX_NAMES; name++)
			contains = part->events[name] == NULL || part->events[name] == whole->events[name];
		if (contains)
			return true;
	}
	return false;
}

/* A number whose digits are the events newest first, and then from the last name to the first. */
static int64_t
rank_of(const Binding *binding)
{
	int64_t by_age = 0, by_name = 0;
	int unbound = MAX_NAMES;

	for (int n = NEVENTS - 1; n >= 0; n--)
		for (int name = 0; name < MAX_NAMES; name++)
			if (binding->events[name] && binding->events[name]->n == n)
			{
				by_age = by_age * 32 + n + 1;
				unbound--;
			}
	for (int name = MAX_NAMES - 1; name >= 0; name--)
		by_name = by_name * 32 + (binding->events[name] ? binding->events[name]->n + 1 : 0);
	return (by_age << 5 * (unbound + MAX_NAMES)) + by_name;
}

static void
try_latest(Model *model)
{
	const Query *query = &model->query;
	const Binding *oldest = NULL, *second = NULL, *newest = NULL;
	int count = 0;

	model->candidates.count = 0;
	try_bindings(model, (Binding){}, 0);
	EQL_EACH(candidate, model->candidates)
	{
		if (is_contained(model, candidate))
			continue;
		count++;
		if (newest == NULL || rank_of(candidate) > rank_of(newest))
			newest = candidate;
		if (oldest == NULL || rank_of(candidate) < rank_of(oldest))
		{
			second = oldest;
			oldest = candidate;
		}
		else if (second == NULL || rank_of(candidate) < rank_of(second))
			second = candidate;
	}
	if (newest == NULL || extreme(newest, ~0U, true) != model->latest)
		return;

	const Binding *shown = query->every ? second : newest;

	SAY(rows, "%d", (model->latest->second + query->trailing) * 1000);
	for (int name = 0; name < query->nnames; name++)
		if (shown && shown->events[name])
			SAY(rows, " %d", shown->events[name]->n);
		else
			SAY(rows, " null");
	SAY(rows, " %d\n", query->every ? count : 1);
}

/* Counts the queries that give rows. */
static bool
agrees(int seed, int *fruitful)
{
	TestRig rig;

	test_rig_init(&rig);

	Model model = {.random = {(uint64_t) seed}, .heap = rig.heap};

	make_query(&model);
	make_events(&model);
	for (model.latest = model.events; model.latest < model.events + NEVENTS; model.latest++)
		try_latest(&model);

	const char *expected = eql_copy_text(rig.heap, eql_buffer_text(&model.rows));
	const char *steps = eql_copy_text(rig.heap, eql_buffer_text(&model.script));
	TestRule *rule = test_compile(&rig, eql_copy_text(rig.heap, eql_buffer_text(&model.text)));
	TestScript script = test_script(rule, steps);

	test_start(rule, TEST_EPOCH);
	test_play(rule, script.items, script.count);

	bool same = strcmp(test_rows(rule), expected) == 0;

	if (!same)
		test_note("seed %d: %s\n%s\nengine:\n%smodel:\n%s", seed, rule->text, steps,
				  test_rows(rule), expected);
	*fruitful += rule->nrows > 0;
	test_rig_free(&rig);
	return same;
}

int
main(void)
{
	int rounds = test_setting("SEEDS", 600);
	int seed = 0, fruitful = 0;

	while (seed < rounds && agrees(seed, &fruitful))
		seed++;
	test_int(seed, rounds, "the engine agrees with the model");
	test_ok(fruitful > rounds / 2, "most of the queries give rows");
	return test_done();
}
