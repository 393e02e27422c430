/*
 * render.c
 *	  The steps of a plan's queries, as lines of text or as a Mermaid flowchart.
 */
#include "lang/explain/explain.h"

typedef EQL_VECTOR(EqlExplainer) Queries;

static Queries
explain_queries(EqlHeap *heap, const EqlPlan *plan)
{
	Queries queries = {};

	if (plan)
		EQL_EACH(block, plan->blocks)
			EQL_EACH(query, (*block)->queries)
				EQL_PUSH(heap, queries, eql_explain_query(heap, plan, *block, *query));
	return queries;
}

static const char *
describe_output(EqlHeap *heap, const EqlOutput *output)
{
	EqlBuffer text = {};

	eql_buffer_printf(heap, &text, "%s (%s)", output->name,
					  eql_list_columns(heap, output->row, output->row->ncolumns));
	if (output->stream && output->stream->id > 0)
		eql_buffer_printf(heap, &text, ", as events of %s", output->stream->name);
	if (output->hidden)
		eql_buffer_printf(heap, &text, ", inside the rule");
	return eql_copy_text(heap, eql_buffer_text(&text));
}

static void
add_line(EqlHeap *heap, EqlBuffer *out, const char *label, EqlText text)
{
	eql_buffer_printf(heap, out, "%s%-10s %.*s", out->count ? "\n" : "", label, (int) text.length,
					  text.bytes);
}

const char *
eql_explain_text(EqlHeap *heap, const EqlCompiled *compiled)
{
	static const char *const declarations[][2] = {
		[EQL_DECLARE_STREAM] = {"Declare", "stream"},
		[EQL_DECLARE_VARIABLE] = {"Declare", "variable"},
		[EQL_DROP_STREAM] = {"Drop", "stream"},
		[EQL_DROP_VARIABLE] = {"Drop", "variable"},
	};
	Queries queries = explain_queries(heap, compiled->plan);
	EqlBuffer out = {};

	EQL_EACH(declaration, compiled->declarations)
		add_line(heap, &out, declarations[declaration->kind][0],
				 eql_text(eql_printf(heap, "%s %s", declarations[declaration->kind][1],
									 declaration->name)));
	if (compiled->is_template)
		add_line(
			heap, &out, "Template",
			eql_text("a parameter is shown as NULL, and a size or duration that needs one as 1"));
	EQL_EACH(query, queries)
	{
		if (out.count > 0)
			EQL_PUSH(heap, out, '\n');
		EQL_EACH(step, query->steps)
			add_line(heap, &out, step->label, eql_buffer_text(&step->text));
		EQL_EACH(output, query->outputs)
			add_line(heap, &out, "Output",
					 eql_text(describe_output(heap, &compiled->plan->outputs.items[*output])));
	}
	return eql_copy_text(heap, eql_buffer_text(&out));
}

/* Mermaid reads markup in a label, so all punctuation that could be some is an entity. */
static void
add_label(EqlHeap *heap, EqlBuffer *out, EqlText text)
{
	for (size_t i = 0; i < text.length; i++)
	{
		/* NOLINTNEXTLINE(*.ArrayBound): an empty buffer has no length */
		unsigned char c = (unsigned char) text.bytes[i];

		if (c < ' ' || strchr("\"#&<>`%\\", c))
			eql_buffer_printf(heap, out, "#%d;", c);
		else
			EQL_PUSH(heap, *out, (char) c);
	}
}

static const char *
stream_node(EqlHeap *heap, const EqlStream *stream)
{
	return eql_printf(heap, "%s%d", stream->id < 0 ? "local" : "stream",
					  stream->id < 0 ? -stream->id : stream->id);
}

static void
draw_stream(EqlHeap *heap, EqlBuffer *out, const EqlStream *stream)
{
	eql_buffer_printf(heap, out, "%s([\"", stream_node(heap, stream));
	add_label(heap, out, eql_text(stream->name));
	eql_buffer_printf(heap, out, "\"])");
}

/* The steps that read streams come first, and all lead to the next step. */
static void
draw_query(EqlHeap *heap, EqlBuffer *out, const EqlExplainer *query, int number)
{
	int count = query->steps.count, ninputs = 0;

	count -= strcmp(query->steps.items[count - 1].label, "Memory") == 0;
	while (ninputs < count && query->steps.items[ninputs].input)
		ninputs++;
	for (int i = 0; i < count; i++)
	{
		const EqlStep *step = &query->steps.items[i];

		eql_buffer_printf(heap, out, "\n    ");
		if (step->input)
		{
			draw_stream(heap, out, step->input);
			eql_buffer_printf(heap, out, " --> ");
		}
		eql_buffer_printf(heap, out, "q%ds%d[\"%s: ", number, i, step->label);
		add_label(heap, out, eql_buffer_text(&step->text));
		eql_buffer_printf(heap, out, "\"]");
		if (EQL_MAX(i + 1, ninputs) < count)
			eql_buffer_printf(heap, out, " --> q%ds%d", number, EQL_MAX(i + 1, ninputs));
	}
	EQL_EACH(output, query->outputs)
		eql_buffer_printf(heap, out, "\n    q%ds%d --> output%d", number, count - 1, *output);
}

const char *
eql_explain_mermaid(EqlHeap *heap, const EqlCompiled *compiled)
{
	Queries queries = explain_queries(heap, compiled->plan);
	EqlBuffer out = {};

	eql_buffer_printf(heap, &out, "flowchart TD");
	for (int i = 0; i < queries.count; i++)
		draw_query(heap, &out, &queries.items[i], i);
	for (int i = 0; compiled->plan && i < compiled->plan->outputs.count; i++)
	{
		const EqlOutput *output = &compiled->plan->outputs.items[i];

		eql_buffer_printf(heap, &out, "\n    output%d[(\"", i);
		add_label(heap, &out, eql_text(describe_output(heap, output)));
		eql_buffer_printf(heap, &out, "\")]");
		if (output->stream)
		{
			eql_buffer_printf(heap, &out, " --> ");
			draw_stream(heap, &out, output->stream);
		}
	}
	return eql_copy_text(heap, eql_buffer_text(&out));
}
