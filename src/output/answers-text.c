#include "src/output/answers-text.h"

#include "src/output/output.h"
#include "src/output/report-services.h"
#include "src/output/report-text.h"

#define LABEL_WIDTH 6
#define KEY_WIDTH 9
#define INDENT (2 + LABEL_WIDTH + KEY_WIDTH)

struct page {
	FILE *f;
	const struct request *request;
	const json_t *row;
	const struct question *question;
};

void answers_print_heading(FILE *f, const json_t *row)
{
	const char *what = either(j_str(row, "image"), j_str(row, "engine"));
	const char *device = either(j_str(row, "device_name"), j_str(row, "device"));

	put_line(f, "%s%s%s%s%s", j_show(row, "name"), what ? "  " : "", either(what, ""),
		 device ? " on " : "", either(device, ""));
}

static void put_entry(const struct page *page, const char *label, const char *colour,
		      const char *message)
{
	fprintf(page->f, "  %s%*s%-*s", coloured(page->request, colour, label),
		LABEL_WIDTH - (int)strlen(label), "", KEY_WIDTH, page->question->key);
	put_wrapped(page->f, INDENT, output_width(page->request), message);
}

/* Prints a fix. Lines to write and commands to run are never wrapped, so they can be copied. */
static void put_fix(const struct page *page, const char *label, const json_t *fix)
{
	if (!fix)
		return;
	fprintf(page->f, "%*s%s ", INDENT, "", label);
	put_wrapped(page->f, INDENT + (int)strlen(label) + 1,
		    j_get(fix, "line") ? 0 : output_width(page->request), j_show(fix, "summary"));
	J_FOREACH_STR(command, j_get(fix, "commands"))
		put_line(page->f, "%*s%s", INDENT + 2, "", command);
}

static void put_answer(const struct page *page, const json_t *answer)
{
	const char *summary = j_str(answer, "summary");

	if (j_is(answer, "answer", "yes"))
		put_entry(page, "ok", "32", summary);
	else if (j_is(answer, "answer", "no"))
		put_entry(page, "FAIL", "1;31", summary);
	else if (page->question == &question_speaks)
		put_entry(page, "?", "36", either(summary, "not tested"));
	else
		put_entry(page, "?", "36", either(summary, "not checked"));
}

static const char *services_sharing(const json_t *finding)
{
	return j_count(finding, "services") > 1 ?
		       text(" (services %s)", j_join(j_get(finding, "services"), ", ")) :
		       "";
}

static void put_finding(const struct page *page, const json_t *finding)
{
	const struct finding_style *style = finding_style(finding);
	const char *first = j_at(j_get(finding, "services"), 0);

	if (!streq(first, j_str(page->row, "name"))) {
		put_entry(page, style->short_label, style->colour,
			  text("same as for %s above [%s]", first, j_show(finding, "rule")));
		return;
	}
	if (j_is(finding, "status", "skip") &&
	    j_is(row_answer(page->row, page->question), "rule", j_str(finding, "rule")))
		put_answer(page, row_answer(page->row, page->question));
	else
		put_entry(page, style->short_label, style->colour,
			  text("%s%s%s [%s]", finding_location(finding), j_show(finding, "message"),
			       services_sharing(finding), j_show(finding, "rule")));
	put_fix(page, "fix:", j_get(finding, "fix"));
	J_FOREACH(other, j_get(finding, "alternatives"))
		put_fix(page, "or:", other);
}

static void put_question(const struct page *page, const json_t *findings)
{
	const json_t *answer = row_answer(page->row, page->question);
	json_auto_t *shown = json_array();
	bool says_answer = false;

	J_FOREACH(finding, findings)
		if (j_is(finding, "question", page->question->key) &&
		    finding_is_shown(finding, page->request)) {
			json_array_append(shown, finding);
			says_answer |= j_is(finding, "rule", j_str(answer, "rule"));
		}
	if (!says_answer)
		put_answer(page, answer);
	J_FOREACH(finding, shown)
		put_finding(page, finding);
}

void answers_print(FILE *f, const json_t *report, const json_t *row, const struct request *request)
{
	const json_t *findings = row_findings(report, row);

	FOREACH_QUESTION(question)
		put_question(&(struct page){ f, request, row, question }, findings);
}

const char *answers_next_command(const json_t *report)
{
	J_FOREACH(row, j_get(report, "services"))
		FOREACH_QUESTION(question)
			if (question != &question_speaks &&
			    j_is(row_answer(row, question), "answer", "open"))
				return j_str(row_answer(row, &question_speaks), "settled_by") ?:
					       j_str(row_answer(row, question), "settled_by");
	return NULL;
}
