#include "src/output/report-text.h"

#include <langinfo.h>

#include "lib/number.h"
#include "rules/judge.h"
#include "src/output/answers-text.h"
#include "src/output/output.h"
#include "src/output/repair-text.h"
#include "src/output/report-services.h"
#include "src/output/report.h"
#include "src/output/stack-text.h"

#define BAR_WIDTH 20

static const struct finding_style styles[] = {
	{ "fail", "FAIL", "FAIL", "1;31", "failed" },
	{ "warn", "WARN", "WARN", "33", "warned" },
	{ "unknown", "????", "?", "36", "unknown" },
	{ "pass", "PASS", "ok", "32", "passed", true },
	{ "skip", "SKIP", "-", "2", NULL, true },
};

const struct finding_style *finding_style(const json_t *finding)
{
	static const struct finding_style advice = { "pass", "NOTE", "NOTE", "34", NULL, true };

	if (j_true(finding, "advice"))
		return &advice;
	FOREACH_ROW(style, styles)
		if (j_is(finding, "status", style->status))
			return style;
	return styles;
}

bool finding_is_shown(const json_t *finding, const struct request *request)
{
	const struct rule *rule = rule_by_id(j_str(finding, "rule"));

	if (request->verbose)
		return true;
	if (j_get(finding, "obsoleted_by"))
		return false;
	/*
	 * Findings from testing a running engine are always shown: the passes contain the
	 * measurements, and the skips say what was not tested.
	 */
	return !finding_style(finding)->verbose_only || rule->judge.trial;
}

const char *finding_location(const json_t *finding)
{
	if (j_get(finding, "file") && j_get(finding, "line"))
		return text("%s:%s: ", j_show(finding, "file"), j_show(finding, "line"));
	return j_get(finding, "file") ? text("%s: ", j_show(finding, "file")) : "";
}

static const char *speed_of(const json_t *candidate)
{
	if (j_get(candidate, "forecast"))
		return text("RTF %.2f", j_real(candidate, "forecast.rtf"));
	return j_get(candidate, "read_bytes_per_second") ?
		       format_rate(j_real(candidate, "read_bytes_per_second")) :
		       NULL;
}

static void put_candidates(FILE *f, const json_t *candidates)
{
	json_auto_t *rows = json_array();
	bool any_speed = false;

	J_FOREACH(c, candidates)
		any_speed |= speed_of(c) != NULL;
	J_FOREACH(c, candidates)
		table_row(rows, j_show(c, "device"), either(j_str(c, "name"), "-"),
			  either(j_str(c, "driver"), "-"), either(path_name(j_str(c, "node")), "-"),
			  either(j_str(c, "backend"), "-"),
			  j_get(c, "headroom_bytes") ? format_size(j_int(c, "headroom_bytes")) :
						       "-",
			  any_speed ? either(speed_of(c), "-") : j_show(c, "reason"),
			  any_speed ? j_show(c, "reason") : NULL, NULL);
	put_table(f,
		  text("DEVICE,NAME,DRIVER,NODE,BACKEND,HEADROOM,%s ", any_speed ? "SPEED," : ""),
		  rows);
	fputc('\n', f);
}

/* Prints the speed forecast even if it passed and would be hidden, since the user asked for it. */
static void put_speed(FILE *f, const json_t *report, const struct request *request)
{
	const json_t *finding = j_find(j_get(report, "findings"), "rule", "speed.realtime");

	if (finding && !finding_is_shown(finding, request)) {
		put_line(f, "speed   %s", j_show(finding, "message"));
		fputc('\n', f);
	}
}

static void put_memory(FILE *f, const json_t *report)
{
	const char *summary =
		j_str(j_find(j_get(report, "findings"), "rule", "memory.fit"), "evidence.summary");
	double need = j_real(report, "plan.need_bytes") + j_real(report, "plan.reserve_bytes"),
	       room = j_real(report, "plan.headroom_bytes");
	bool blocks = streq(nl_langinfo(CODESET), "UTF-8");

	if (!summary)
		return;
	fputs("memory  [", f);
	for (int i = 0; i < BAR_WIDTH; i++)
		if (i == 0 || need * BAR_WIDTH >= room * (i + 0.5))
			fputs(blocks ? "█" : "#", f);
		else
			fputs(blocks ? "░" : ".", f);
	put_line(f, "]  %s", summary);
	fputc('\n', f);
}

/* A line to write or to run is never broken, so that it can be copied. */
static void put_fix(FILE *f, const char *label, const json_t *fix, int width)
{
	if (fix)
		put_wrapped(f, fprintf(f, "%10s ", label), j_get(fix, "line") ? 0 : width,
			    j_show(fix, "summary"));
	J_FOREACH_STR(command, j_get(fix, "commands"))
		put_line(f, "%13s%s", "", command);
}

void finding_print(FILE *f, const json_t *finding, const struct request *request)
{
	const struct finding_style *style = finding_style(finding);
	int width = request ? output_width(request) : 0;

	fprintf(f, "%s  ", request ? coloured(request, style->colour, style->label) : style->label);
	put_wrapped(f, (int)strlen(style->label) + 2, width,
		    text("%s  %s%s", j_show(finding, "rule"), finding_location(finding),
			 j_show(finding, "message")));
	put_fix(f, "fix:", j_get(finding, "fix"), width);
	J_FOREACH(other, j_get(finding, "alternatives"))
		put_fix(f, "or:", other, width);
}

static void put_inferences(FILE *f, const json_t *files, const struct request *request)
{
	bool any = false;

	J_FOREACH(file, files)
		if (j_get(file, "inferred")) {
			put_wrapped(f, 0, output_width(request),
				    text("%s: %s%s%s", j_show(file, "file"),
					 either(j_str(file, "service"), ""),
					 j_get(file, "service") ? " is " : "",
					 j_show(file, "inferred")));
			any = true;
		}
	if (any)
		fputc('\n', f);
}

/* --gate and --rule run only a few rules, which is not enough to answer the six questions. */
static bool shows_answers(const struct request *request)
{
	return !request->gate && !request->rule;
}

static void put_findings(FILE *f, const json_t *report, const struct request *request)
{
	bool any = false;

	J_FOREACH(finding, j_get(report, "findings"))
		if (finding_is_shown(finding, request) &&
		    !(shows_answers(request) && j_get(finding, "services"))) {
			finding_print(f, finding, request);
			any = true;
		}
	if (any)
		fputc('\n', f);
	J_FOREACH(row, shows_answers(request) ? j_get(report, "services") : NULL) {
		answers_print_heading(f, row);
		answers_print(f, report, row, request);
		fputc('\n', f);
	}
}

static void put_trial_log(FILE *f, const json_t *report, const struct request *request)
{
	if (!j_get(report, "trial.log") ||
	    (!request->verbose && report_count(report, "fail") == 0 &&
	     !j_get(report, "trial.gave_up_after")))
		return;
	put_line(f, "The last lines of the copy's log:");
	J_FOREACH_STR(line, j_get(report, "trial.log"))
		put_line(f, "  %s", line);
	fputc('\n', f);
}

static const char *verdict_of(const json_t *report, const struct request *request)
{
	if (j_get(report, "proven") && !report_count(report, "fail"))
		return j_true(report, "proven") ? "Proven" : "Not proven";
	if (report_judged_nothing(report))
		return "Nothing was checked";
	if (!j_is(report, "verdict", "ready"))
		return "Not ready";
	if (shows_answers(request) && report_has_earned_ready(report) &&
	    !report_count(report, "unknown"))
		return "Ready";
	return "No fault found";
}

static void put_verdict(FILE *f, const json_t *report, const struct request *request)
{
	bool ready = j_is(report, "verdict", "ready");
	json_auto_t *counts = json_array();

	FOREACH_ROW(style, styles) {
		size_t n = 0;

		J_FOREACH(finding, j_get(report, "findings"))
			n += j_is(finding, "status", style->status) &&
			     !j_get(finding, "obsoleted_by");
		if (style->counted && (n > 0 || style->verbose_only))
			j_add_str(counts, text("%zu %s", n, style->counted));
	}
	size_t ignored = 0;

	J_FOREACH(finding, j_get(report, "findings"))
		ignored += j_get(finding, "ignored") && !j_get(finding, "obsoleted_by");
	j_add_str(counts, ignored > 0 ? text("%zu ignored", ignored) : NULL);
	fputs(coloured(request, ready ? "1;32" : "1;31", verdict_of(report, request)), f);
	put_line(f, ": %s.", j_join(counts, ", "));
	if (ready && shows_answers(request) && !j_get(report, "proven") &&
	    answers_next_command(report))
		put_line(f, "To check the rest, run: %s", answers_next_command(report));
}

/* Prints the "Not checked:" line. A finding that was printed earlier is listed by rule id only. */
void unchecked_print(FILE *f, const json_t *report)
{
	json_auto_t *parts = json_array();

	J_FOREACH(open, j_get(report, "unchecked")) {
		const char *what = either(j_str(open, "rule"), j_show(open, "what"));

		/* Skip entries that already appear among a service's six answers. */
		if (j_get(open, "question") && j_count(report, "services") > 0)
			continue;
		if (j_get(open, "option"))
			what = text("%s (add %s)", what, j_show(open, "option"));
		else if (j_get(open, "command"))
			what = text("%s (%s)", what, j_show(open, "command"));
		j_add_once(parts, what);
	}
	if (json_array_size(parts) > 0)
		put_line(f, "Not checked: %s.", j_join(parts, "; "));
}

void report_print(FILE *f, const json_t *report, const struct request *request)
{
	if (j_count(report, "candidates") > 0)
		put_candidates(f, j_get(report, "candidates"));
	if (j_get(report, "candidates"))
		put_memory(f, report);
	put_speed(f, report, request);
	repair_print_changes(f, report);
	put_inferences(f, j_get(report, "files"), request);
	put_trial_log(f, report, request);
	put_findings(f, report, request);
	if (shows_answers(request))
		stack_print_memory(f, report);
	put_verdict(f, report, request);
	stack_print_word_checks(f, report);
	unchecked_print(f, report);
	repair_print_next_steps(f, report);
}
