#include "src/output/stack-text.h"

#include "lib/number.h"
#include "src/output/output.h"

#define BAR_WIDTH 40
#define SEGMENTS_MAX 20 /* Any further services are drawn as part of the other programs. */
#define OTHERS_MARK '#'
#define FREE_MARK '.'
#define UNKNOWN_MARK '?'

static char segment_mark(size_t index)
{
	return (char)('A' + index);
}

/* Sums the first SEGMENTS_MAX segments that are counted as "held" or as "needed". */
static int64_t sum_of(const json_t *share, const char *counted)
{
	int64_t sum = 0;

	J_FOREACH(segment, j_get(share, "services"))
		if (J_INDEX(segment) < SEGMENTS_MAX && j_is(segment, "counted", counted))
			sum = add_known(sum, j_int(segment, "bytes"));
	return sum;
}

static int64_t held_by_others(const json_t *share)
{
	return max64(j_int(share, "capacity_bytes") - j_int(share, "free_bytes") -
			     sum_of(share, "held"),
		     0);
}

/* Draws at least one cell for any amount, so that a small service stays visible. */
static int put_cells(FILE *f, char mark, int64_t bytes, double bytes_per_cell)
{
	int cells = (int)max64((int64_t)((double)bytes / bytes_per_cell + 0.5), bytes != 0);

	for (int i = 0; i < cells; i++)
		fputc(bytes < 0 ? UNKNOWN_MARK : mark, f);
	return cells;
}

static void put_bar(FILE *f, const json_t *share)
{
	int64_t left = j_int(share, "free_bytes") - sum_of(share, "needed");
	int64_t total = held_by_others(share) + sum_of(share, "held") + sum_of(share, "needed") +
			max64(left, 0);
	double bytes_per_cell = (double)max64(total, 1) / BAR_WIDTH;
	int cells = 0;

	fputs("  [", f);
	J_FOREACH(segment, j_get(share, "services"))
		if (J_INDEX(segment) < SEGMENTS_MAX)
			cells += put_cells(f, segment_mark(J_INDEX(segment)),
					   j_int(segment, "bytes"), bytes_per_cell);
	cells += put_cells(f, OTHERS_MARK, held_by_others(share), bytes_per_cell);
	for (; left > 0 && cells < BAR_WIDTH; cells++)
		fputc(FREE_MARK, f);
	fprintf(f, "] %s %s\n", format_size(left < 0 ? -left : left), left < 0 ? "short" : "left");
}

static const char *describe_segment(const json_t *segment)
{
	bool held = j_is(segment, "counted", "held");

	if (!j_get(segment, "bytes"))
		return held ? "holds an unknown amount" : "needs an unknown amount";
	return text("%s %s", held ? "holds" : "needs", format_size(j_int(segment, "bytes")));
}

static void put_share(FILE *f, const json_t *share)
{
	bool known = j_get(share, "capacity_bytes") && j_get(share, "free_bytes");
	const char *place = either(j_str(share, "device_name"), j_str(share, "device"));

	put_line(f, "%s (%s):", place ? text("Memory of %s", place) : "RAM",
		 known ? format_size(j_int(share, "capacity_bytes")) : "free memory unknown");
	if (known)
		put_bar(f, share);
	J_FOREACH(segment, j_get(share, "services"))
		if (J_INDEX(segment) < SEGMENTS_MAX)
			put_line(f, "  %c %s %s",
				 j_get(segment, "bytes") ? segment_mark(J_INDEX(segment)) :
							   UNKNOWN_MARK,
				 j_show(segment, "name"), describe_segment(segment));
	if (known && held_by_others(share) > 0)
		put_line(f, "  %c other programs hold %s", OTHERS_MARK,
			 format_size(held_by_others(share)));
	fputc('\n', f);
}

void stack_print_memory(FILE *f, const json_t *report)
{
	J_FOREACH(share, j_get(report, "memory"))
		put_share(f, share);
}

void stack_print_word_checks(FILE *f, const json_t *report)
{
	if (j_count(report, "word_checks") > 0)
		fputs("To check the spoken words with this host's speech-to-text server, run:\n",
		      f);
	J_FOREACH_STR(command, j_get(report, "word_checks"))
		put_line(f, "  %s", command);
}
