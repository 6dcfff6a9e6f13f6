/* A report for people: the answer on one screen. */
#include "src/output/report-text.h"

#include <langinfo.h>

#include "lib/number.h"
#include "src/output/output.h"
#include "src/output/report.h"

#define BAR_WIDTH 20

static const struct status {
	const char *name, *label, *colour, *counted;
	bool verbose_only;
} statuses[] = {
	{ "fail", "FAIL", "1;31", "failed" },	{ "warn", "WARN", "33", "warned" },
	{ "unknown", "????", "36", "unknown" }, { "pass", "PASS", "32", "passed", true },
	{ "skip", "SKIP", "2", NULL, true },
};

static const struct status *status_of(const json_t *finding)
{
	static const struct status advice = { "pass", "NOTE", "34", NULL, true };

	if (j_true(finding, "advice"))
		return &advice;
	FOREACH_ROW(status, statuses)
		if (j_is(finding, "status", status->name))
			return status;
	return statuses;
}

bool finding_is_shown(const json_t *finding, const struct request *request)
{
	return !status_of(finding)->verbose_only || request->verbose;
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

/* A forecast that is no trouble is shown all the same, since it was asked for. */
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

static void put_fix(FILE *f, const char *label, const json_t *fix)
{
	if (fix)
		put_line(f, "%10s %s", label, j_show(fix, "summary"));
	J_FOREACH_STR(command, j_get(fix, "commands"))
		put_line(f, "%13s%s", "", command);
}

void finding_print(FILE *f, const json_t *finding, const struct request *request)
{
	const struct status *status = status_of(finding);
	const char *location = "";

	if (j_get(finding, "file") && j_get(finding, "line"))
		location = text("%s:%s: ", j_show(finding, "file"), j_show(finding, "line"));
	else if (j_get(finding, "file"))
		location = text("%s: ", j_show(finding, "file"));
	fputs(request ? coloured(request, status->colour, status->label) : status->label, f);
	put_line(f, "  %s  %s%s", j_show(finding, "rule"), location, j_show(finding, "message"));
	put_fix(f, "fix:", j_get(finding, "fix"));
	J_FOREACH(other, j_get(finding, "alternatives"))
		put_fix(f, "or:", other);
}

static void put_inferences(FILE *f, const json_t *files)
{
	bool any = false;

	J_FOREACH(file, files)
		if (j_get(file, "inferred")) {
			put_line(f, "%s: %s%s%s", j_show(file, "file"),
				 either(j_str(file, "service"), ""),
				 j_get(file, "service") ? " is " : "", j_show(file, "inferred"));
			any = true;
		}
	if (any)
		fputc('\n', f);
}

static void put_findings(FILE *f, const json_t *report, const struct request *request)
{
	bool any = false;

	J_FOREACH(finding, j_get(report, "findings"))
		if (finding_is_shown(finding, request)) {
			finding_print(f, finding, request);
			any = true;
		}
	if (any)
		fputc('\n', f);
}

static const char *verdict_of(const json_t *report)
{
	if (j_get(report, "proven") && !report_count(report, "fail"))
		return j_true(report, "proven") ? "Proven" : "Not proven";
	if (report_judged_nothing(report))
		return "Nothing was checked";
	if (!j_is(report, "verdict", "ready"))
		return "Not ready";
	return report_count(report, "unknown") ? "Ready, as far as is known" : "Ready";
}

static void put_verdict(FILE *f, const json_t *report, const struct request *request)
{
	bool ready = j_is(report, "verdict", "ready");
	json_auto_t *counts = json_array();

	FOREACH_ROW(status, statuses)
		if (status->counted && (report_count(report, status->name) || status->verbose_only))
			j_add_str(counts, text("%zu %s", report_count(report, status->name),
					       status->counted));
	fputs(coloured(request, ready ? "1;32" : "1;31", verdict_of(report)), f);
	put_line(f, ": %s.", j_join(counts, ", "));
}

/* A finding that was printed above is named by its rule alone. */
void unchecked_print(FILE *f, const json_t *report)
{
	json_auto_t *parts = json_array();

	J_FOREACH(open, j_get(report, "unchecked")) {
		const char *what = either(j_str(open, "rule"), j_show(open, "what"));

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
	put_inferences(f, j_get(report, "files"));
	put_findings(f, report, request);
	put_verdict(f, report, request);
	unchecked_print(f, report);
}
