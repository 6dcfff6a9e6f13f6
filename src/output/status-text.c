#include "src/output/status-text.h"

#include "lib/number.h"
#include "src/output/answers-text.h"
#include "src/output/output.h"
#include "src/output/report-services.h"
#include "src/output/report-text.h"
#include "src/output/report.h"
#include "src/output/stack-text.h"

static void add_row(json_t *rows, const json_t *s)
{
	int64_t bytes = j_true(s, "on_device") ? j_int(s, "device_bytes") : j_int(s, "host_bytes");
	const char *there = j_get(s, "on_device") ? j_true(s, "on_device") ? "yes" : "no" : "-";

	table_row(rows, j_show(s, "name"), either(j_str(s, "user"), "root"), j_show(s, "kind"),
		  j_show(s, "state"),
		  either(j_str(s, "device_name"),
			 either(j_str(s, "device"), j_get(s, "on_device") ? "-" : "CPU")),
		  there, bytes < 0 ? "-" : format_size(bytes),
		  j_get(s, "restarts") ? j_show(s, "restarts") : "-", NULL);
}

static void put_services(FILE *f, const json_t *report, const struct request *request)
{
	json_auto_t *rows = json_array();
	struct buffer b;
	size_t n = 0;

	J_FOREACH(service, j_get(report, "services"))
		add_row(rows, service);
	put_table(buffer_begin(&b), "SERVICE,USER,KIND,STATE,DEVICE,ON DEVICE,MEMORY,RESTARTS",
		  rows);

	char *table = buffer_end(&b);
	FOREACH_LINE(line, table) {
		const json_t *service = json_array_get(j_get(report, "services"), n++ - 1);

		fprintf(f, "%s\n", line);
		if (service)
			answers_print(f, report, service, request);
	}
}

static const char *summary_of(const json_t *report)
{
	size_t n = j_count(report, "services"), bad = 0;

	if (!j_get(report, "services"))
		return j_count(report, "findings") ? NULL :
						     "No line of the log matches a known error.";
	if (n == 0 && j_count(report, "unchecked") > 0)
		return "No service was found, but some places could not be checked.";
	if (n == 0)
		return "No service on this host uses a speech engine, a GPU or an NPU.";
	J_FOREACH(service, j_get(report, "services"))
		bad += j_find(row_findings(report, service), "status", "fail") != NULL;
	if (bad > 0)
		return text("Services with failures: %zu of %zu.", bad, n);
	return report_count(report, "unknown") || report_count(report, "warn") ?
		       "Nothing has failed, as far as is known. Speech was not tested." :
		       "Nothing has failed. Speech was not tested; \"tts-preflight verify\" does that.";
}

void status_print(FILE *f, const json_t *report, const struct request *request)
{
	if (j_count(report, "services") > 0)
		put_services(f, report, request);
	else
		J_FOREACH(finding, j_get(report, "findings"))
			finding_print(f, finding, request);
	if (j_count(report, "services") > 0)
		fputc('\n', f);
	stack_print_memory(f, report);
	if (summary_of(report))
		fprintf(f, "%s\n", summary_of(report));
	stack_print_word_checks(f, report);
	unchecked_print(f, report);
}
