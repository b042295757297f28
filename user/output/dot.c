// SPDX-License-Identifier: GPL-2.0
/* A node is a straight run of code, a call that has returned, or a result. An edge is a branch. */
#include "analysis/summary.h"
#include "output/text_parts.h"

#define MAX_PEN	      5.0
#define FAILING	      "#c62828"
#define FAILING_FILL  "#fde0dc"
#define DECIDING_FILL "#ffe082"
#define SUCCESS_FILL  "#dcedc8"

struct item {
	u64 key;
	u64 hits, failures;
	struct buf label;
	struct buf decides; /* further lines of the label */
	bool is_result, is_call;
	bool may_succeed;  /* some success shows it too, or may have */
	size_t tail, head; /* an edge's nodes */
};

struct items {
	VECTOR(struct item) all;
	struct table indexes; /* plus one */
};

struct graph {
	struct items nodes, edges;
	struct table successes; /* the keys of all their runs and steps, drawn or not */
	bool lacks_successes;	/* some had to make room, so that they may have been anywhere */
};

static u64 run_key(const struct location *start, const struct location *end)
{
	return hash_mix(hash_mix(0, start ? location_hash(start) : 0),
			end ? location_hash(end) : 0);
}

static u64 step_key(const struct step *step)
{
	return hash_mix(run_key(step->from, step->to), 1);
}

static void note_successes(struct graph *graph, const struct group *group)
{
	graph->lacks_successes |= group->on_rare_paths != 0;
	vector_for_each_pointer(stats, &group->paths) {
		for (size_t j = 0; j < stats->path.len; j++) {
			const struct step *step = &stats->path.at[j];
			const struct location *end =
				j + 1 < stats->path.len ? stats->path.at[j + 1].from : stats->end;

			table_mark(&graph->successes, step_key(step));
			table_mark(&graph->successes, run_key(step->to, end));
			/* A failing history may begin here. */
			table_mark(&graph->successes, run_key(NULL, step->from));
		}
	}
}

static bool may_succeed(const struct graph *graph, u64 key)
{
	return graph->lacks_successes || table_get(&graph->successes, key);
}

static bool only_fails(const struct item *item)
{
	return item->failures == item->hits && !item->may_succeed;
}

static size_t count_item(struct items *items, u64 key, const struct group *group, u64 hits)
{
	size_t index = (size_t)table_get(&items->indexes, key);

	if (!index) {
		vector_add(&items->all)->key = key;
		index = items->all.len;
		table_put(&items->indexes, key, (void *)index);
	}
	items->all.at[index - 1].hits += hits;
	items->all.at[index - 1].failures += group->error ? hits : 0;
	return index - 1;
}

static void add_line(struct buf *label, const char *text)
{
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			buf_char(label, '\\');
		buf_char(label, *text);
	}
	buf_str(label, "\\n");
}

/* "function+0x10 .. +0x4c", and the line of the branch that ends it. Either may be NULL. */
static void label_run(struct buf *label, const struct location *start, const struct location *end)
{
	const char *offset = end ? strrchr(end->label, '+') : NULL;
	const struct location *last = end ? end : start;
	AUTO_FREE char *text = NULL;

	if (start && offset && strncmp(start->label, end->label, offset - end->label + 1) == 0)
		text = start->addr == end->addr ? xstrdup(end->label) :
						  xprintf("%s .. %s", start->label, offset);
	else
		text = xprintf("%s%s.. %s", start ? start->label : "", start ? " " : "",
			       end ? end->label : "");
	add_line(label, text);
	if (last && location_line(last))
		add_line(label, location_line(last));
}

static void mark_decision(struct item *node, const struct group *group,
			  const struct choice *decision)
{
	const struct srcline *srcline = &decision->at->srcline;
	AUTO_FREE char *result = group_result_text(group);
	AUTO_FREE struct buf text = { 0 }, line = { 0 };

	buf_printf(&text, "decides %s: %s%s", result, decision->at->label,
		   decision->outcome == NOT_TAKEN ? " not taken" : "");
	if (srcline->len)
		buf_printf(&text, ", %s", vector_last(srcline).line);
	add_line(&line, buf_string(&text));
	if (!strstr(buf_string(&node->decides), buf_string(&line)))
		buf_str(&node->decides, line.data);
}

/* @step is NULL for the edge to the result. */
static void add_edge(struct graph *graph, size_t tail, size_t head, const struct path_stats *stats,
		     const struct step *step)
{
	size_t index =
		count_item(&graph->edges, (u64)tail << 32 | head, stats->group, stats->count);
	struct item *edge = &graph->edges.all.at[index];

	edge->tail = tail;
	edge->head = head;
	edge->may_succeed = step && may_succeed(graph, step_key(step));
}

/* The step by which the call in step @call returns, if the graph can do without its inside. */
static size_t end_of_call(const struct group *group, const struct path_stats *stats, size_t call)
{
	const struct choice *decision = &stats->decision.check;
	int depth = 0;

	if (group->site->at != AT_RETURN || stats->path.at[call].flow != FLOW_CALL)
		return 0;
	for (size_t i = call; i < stats->path.len; i++) {
		enum flow flow = stats->path.at[i].flow;

		if (i > call && decision->outcome && decision->step == i)
			break;
		depth += (flow == FLOW_CALL) - (flow == FLOW_RETURN);
		if (!depth)
			return i;
	}
	return 0;
}

static size_t add_call(struct graph *graph, const struct group *group,
		       const struct path_stats *stats, const struct step *call)
{
	u64 key = step_key(call);
	size_t index = count_item(&graph->nodes, key, group, stats->count);
	struct item *node = &graph->nodes.all.at[index];

	if (!node->label.len) {
		AUTO_FREE char *text =
			xprintf("%.*s()", (int)strcspn(call->to->label, "+"), call->to->label);

		add_line(&node->label, text);
	}
	node->is_call = true;
	node->may_succeed = may_succeed(graph, key);
	return index;
}

/* Each step ends a run, and one more run leads to the result. */
static void add_path(struct graph *graph, const struct group *group, const struct path_stats *stats,
		     size_t result)
{
	size_t previous = 0;

	for (size_t i = 0; i <= stats->path.len; i++) {
		const struct step *step = i < stats->path.len ? &stats->path.at[i] : NULL;
		const struct location *start = i ? stats->path.at[i - 1].to : NULL;
		const struct location *end = step ? step->from : stats->end;
		u64 key = run_key(start, end);
		size_t index = count_item(&graph->nodes, key, group, stats->count);
		struct item *node = &graph->nodes.all.at[index];

		node->may_succeed = may_succeed(graph, key);
		if (!node->label.len)
			label_run(&node->label, start, end);
		if (stats->decision.check.outcome && stats->decision.check.step == i)
			mark_decision(node, group, &stats->decision.check);
		if (i)
			add_edge(graph, previous, index, stats, &stats->path.at[i - 1]);
		previous = index;
		if (step && end_of_call(group, stats, i)) {
			previous = add_call(graph, group, stats, step);
			add_edge(graph, index, previous, stats, step);
			i = end_of_call(group, stats, i);
		}
	}
	add_edge(graph, previous, result, stats, NULL);
}

static void add_group(struct graph *graph, const struct group *group, size_t number)
{
	size_t result = count_item(&graph->nodes, number, group, group->count);
	struct item *node = &graph->nodes.all.at[result];
	AUTO_FREE char *value = group_result_text(group);
	AUTO_FREE struct buf text = { 0 };

	buf_plain(&text, group->site->probe);
	if (group->site->at == AT_RETURN)
		buf_printf(&text, " returns %s", value);
	node->is_result = true;
	add_line(&node->label, buf_string(&text));
	buf_printf(&node->label, "%llu hit%s", group->count, plural(group->count));
	for (size_t i = 0; i < group->paths.len; i++)
		if (group_shows(group, i))
			add_path(graph, group, group->paths.at[i], result);
}

static void print_node(struct buf *buf, struct item *node, size_t index)
{
	bool fails = only_fails(node);
	const char *fill = node->is_result ? SUCCESS_FILL : "white";

	if (node->decides.len)
		fill = DECIDING_FILL;
	else if (fails)
		fill = FAILING_FILL;
	buf_printf(buf, "\tn%zu [label=\"%s%s\", fillcolor=\"%s\"%s%s];\n", index,
		   buf_string(&node->label), buf_string(&node->decides), fill,
		   fails ? ", color=\"" FAILING "\"" : "",
		   node->is_result ? ", shape=ellipse, penwidth=2" :
		   node->is_call   ? ", style=\"filled,rounded\"" :
				     "");
}

static void free_items(struct items *items)
{
	vector_for_each(it, &items->all) {
		buf_free(&it->label);
		buf_free(&it->decides);
	}
	free(items->all.at);
	table_drop(&items->indexes);
}

static void dot_end(void *sink)
{
	struct output *output = sink;
	const struct summary *summary = output->summary;
	struct graph graph = { { { 0 } } };
	struct buf *buf = &output->buf;
	u64 most = 1;

	vector_for_each_pointer(group, &summary->groups)
		if (!group->error)
			note_successes(&graph, group);
	for (size_t i = 0; i < summary->groups.len; i++)
		add_group(&graph, summary->groups.at[i], i);
	vector_for_each(it, &graph.edges.all)
		most = MAX(most, it->hits);

	buf_str(buf,
		"digraph lbrcap {\n"
		"\tgraph [ranksep=0.2, nodesep=0.3];\n"
		"\tnode [shape=box, style=filled, fontname=Helvetica, fontsize=10, height=0.2];\n"
		"\tedge [fontname=Helvetica, fontsize=9, arrowsize=0.6, color=gray40];\n");
	for (size_t i = 0; i < graph.nodes.all.len; i++)
		print_node(buf, &graph.nodes.all.at[i], i);
	vector_for_each(edge, &graph.edges.all) {
		buf_printf(buf, "\tn%zu -> n%zu [label=\" %llu\", penwidth=%.1f%s];\n", edge->tail,
			   edge->head, edge->hits,
			   1 + (MAX_PEN - 1) * (double)edge->hits / (double)most,
			   only_fails(edge) ? ", color=\"" FAILING "\"" : "");
	}
	buf_str(buf, "}\n");
	free_items(&graph.nodes);
	free_items(&graph.edges);
	table_drop(&graph.successes);
}

static void dot_event(void *sink, const struct event *event)
{
	if (event->type == EVENT_REPORT)
		dot_end(sink);
}

const struct sink_ops dot_ops = { NULL, dot_event, dot_end };
