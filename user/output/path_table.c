// SPDX-License-Identifier: GPL-2.0
#include "output/advice.h"
#include "output/fold.h"
#include "output/listing.h"
#include "output/path_table.h"
#include "output/text_parts.h"

#define MISPREDICTED "  miss"
#define NO_BRANCH    "(not taken)"
#define INSN_INDENT  10

/* A column that would say nothing is left out. */
struct columns {
	size_t from_width, to_width;
	bool has_cycles, has_misses;
};

static void add_listing(struct output *output, struct run run)
{
	const struct listing *listing = listing_of(output, run);
	const struct symtab *symtab = &output->locs->kernel->symtab;
	struct buf *buf = &output->buf;

	if (listing && !listing->len)
		return;
	output_colour(output, FAINT);
	if (!listing)
		buf_printf(buf, "%*s(instructions unknown)\n", INSN_INDENT, "");
	for (size_t i = 0; listing && i < listing->len; i++) {
		const struct listing_line *insn = &listing->lines[i];
		const struct symbol *symbol = symtab_find(symtab, insn->addr);

		buf_printf(buf, "%*s+0x%-5llx %s\n", INSN_INDENT, "",
			   insn->addr - (symbol ? symbol->addr : 0), insn->text);
	}
	output_colour(output, PLAIN);
}

static void add_timing(struct output *output, const struct columns *columns,
		       const struct step *step)
{
	struct buf *buf = &output->buf;

	if (columns->has_cycles)
		buf_printf(buf, step->cycles ? " %5u cyc" : "          ", step->cycles);
	if (step->mispredicted || step->aborted)
		output_printf(output, RED, "%s", step->aborted ? " abort" : MISPREDICTED);
	else if (columns->has_misses)
		buf_spaces(buf, strlen(MISPREDICTED));
}

static struct columns columns_of(const struct path *path, const struct folds *folds)
{
	struct columns columns = { 0 };

	vector_for_each(fold, folds) {
		const struct step *step = &path->at[fold->first];

		columns.from_width = MAX(columns.from_width, label_width(step->from));
		if (fold->kind)
			continue;
		columns.to_width =
			MAX(columns.to_width, step->to ? label_width(step->to) : strlen(NO_BRANCH));
		columns.has_cycles |= step->cycles != 0;
		columns.has_misses |= step->mispredicted || step->aborted;
	}
	return columns;
}

static void add_fold(struct output *output, const struct step *step, const struct fold *fold,
		     size_t width)
{
	static const char *const kinds[] = {
		[FOLD_CALL] = "call", [FOLD_LOOP] = "loop", [FOLD_MITIGATION] = ""
	};
	struct buf *buf = &output->buf;

	output_colour(output, FAINT);
	buf_printf(buf, "  %-6s", kinds[fold->kind]);
	text_label(buf, step->from, width);
	buf_str(buf, "    ");
	if (fold->kind == FOLD_CALL) {
		buf_function(buf, step->to);
		buf_str(buf, "() and back");
	} else if (fold->kind == FOLD_LOOP) {
		buf_printf(buf, "%zu rounds", fold->rounds);
	} else {
		buf_str(buf, "a mitigation");
	}
	buf_printf(buf, ", %zu branches", fold->len);
	output_colour(output, PLAIN);
	text_end_line(output, step->from);
}

static void add_step(struct output *output, const struct step *step, const struct columns *columns,
		     const char *note)
{
	static const char *const flows[] = {
		[FLOW_NEXT] = "",     [FLOW_COND] = "cond",  [FLOW_JUMP] = "jump",
		[FLOW_CALL] = "call", [FLOW_RETURN] = "ret", [FLOW_OTHER] = "far",
	};
	struct buf *buf = &output->buf;

	buf_printf(buf, "%*s%-6s", note ? 4 : 2, "", step->is_skipped ? "gap" : flows[step->flow]);
	text_label(buf, step->from, columns->from_width);
	if (step->to) {
		buf_str(buf, " -> ");
		text_label(buf, step->to, columns->to_width);
	} else {
		buf_printf(buf, "    %-*s", (int)columns->to_width,
			   step->flow == FLOW_COND ? NO_BRANCH : "(no branch)");
	}
	if (note)
		buf_str(buf, note);
	else
		add_timing(output, columns, step);
	text_end_line(output, step->from);
}

void text_path(struct output *output, const struct path *path, const struct hit *hit,
	       char *const *notes)
{
	AUTO_FREE struct folds folds =
		folds_of(path, !notes && !output->is_verbose && !output->shows_insns);
	struct columns columns = columns_of(path, &folds);

	vector_for_each(fold, &folds) {
		const struct step *step = &path->at[fold->first];

		if (fold->kind)
			add_fold(output, step, fold, columns.from_width);
		else
			add_step(output, step, &columns, notes ? notes[fold->first] : NULL);
		if (!output->shows_insns || !step->to || !is_kernel_address(step->to->addr))
			continue;
		if (fold->first + 1 == path->len)
			add_listing(output, run_to_hit(step->to->addr, hit));
		else
			add_listing(output, (struct run){ step->to->addr, step[1].from->addr,
							  step[1].to->addr });
	}
}
