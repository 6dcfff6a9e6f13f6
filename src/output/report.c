#include "src/output/report.h"

#include "lib/secret.h"
#include "rules/fixes/edits.h"
#include "src/output/output.h"
#include "src/output/prometheus.h"
#include "src/output/report-text.h"
#include "src/output/status-text.h"
#include "src/output/unchecked.h"

static void describe_plan(json_t *object, const struct plan *plan)
{
	j_set_str(object, "engine", plan_engine(plan));
	j_set_str(object, "backend", plan_backend(plan));
	j_set_str(object, "device", device_id(plan->device));
	j_set_int(object, "need_bytes", plan->need.bytes);
	j_set_int(object, "headroom_bytes", plan->room.bytes);
	j_set_str(object, "limited_by", plan->room.limited_by);
	j_set_str(object, "need_source", plan->need.source);
	j_set_int(object, "weight_bytes", plan->need.weight_bytes);
	j_set_int(object, "kv_cache_bytes", plan->need.kv_cache_bytes);
	j_set_int(object, "compute_bytes", plan->need.compute_bytes);
	j_set_int(object, "runtime_bytes", plan->need.runtime_bytes);
	j_set_int(object, "reserve_bytes", plan_reserve(plan));
	j_set_str(object, "runtime", plan->host.runtime->name);
	j_set_str(object, "unit", plan->unit);
	j_set_str(object, "user", plan->host.user);
	j_set_str(object, "access", plan->access);
	json_object_set_new(object, "forecast", forecast_json(&plan->forecast));
}

json_t *report_make(const struct plan *plan, json_t *findings)
{
	json_t *report =
		json_pack("{si ss sn s{sn sn sn sn sn sn} sO}", "schema_version", SCHEMA_VERSION,
			  "tool_version", VERSION, "verdict", "plan", "engine", "backend", "device",
			  "need_bytes", "headroom_bytes", "limited_by", "findings", findings);

	if (plan) {
		describe_plan(j_object(report, "plan"), plan);
		j_set_str(report, "host", j_str(plan->host.census, "host.name"));
		j_set_int(report, "census_time", j_int(plan->host.census, "time"));
	}
	return report;
}

static const char *candidate_reason(const struct plan *plan, const struct candidate *c, bool probed)
{
	if (c->obstacle)
		return c->obstacle;
	if (c->device == plan->device)
		return "chosen";
	if (c->room.bytes >= 0)
		return plan_fits(plan, c) ? "would also fit" : "not enough memory";
	if (device_asleep(c->device) && !plan->request->wake)
		return "asleep, not probed";
	return probed ? "usable; available memory is unknown" :
			"usable; not probed, as another device was selected";
}

void report_add_candidates(json_t *report, const struct plan *plan, bool focused)
{
	json_t *candidates = j_array(report, "candidates");

	FOREACH_CANDIDATE(c, plan) {
		json_t *entry = j_add_object(candidates);

		j_set_str(entry, "device", device_id(c->device));
		j_set_str(entry, "name", j_str(c->device, "name"));
		j_set_str(entry, "driver", j_str(c->device, "driver"));
		j_set_str(entry, "node", j_str(device_main_node(c->device), "path"));
		j_set_bool(entry, "usable", !c->obstacle);
		j_set_str(entry, "backend", c->obstacle ? NULL : c->backend->name);
		j_set_int(entry, "headroom_bytes", c->obstacle ? UNKNOWN : c->room.bytes);
		j_set_int(entry, "read_bytes_per_second",
			  j_int(c->device, "measured.read_bytes_per_second"));
		json_object_set_new(entry, "forecast",
				    c->obstacle ? json_null() :
						  forecast_json(c->device == plan->device ?
									&plan->forecast :
									&c->forecast));
		j_set_str(entry, "reason", candidate_reason(plan, c, !focused || !plan->named));
	}
}

size_t report_count(const json_t *report, const char *status)
{
	size_t n = 0;

	J_FOREACH(finding, j_get(report, "findings"))
		n += j_is(finding, "status", status);
	return n;
}

bool report_judged_nothing(const json_t *report)
{
	return !report_count(report, "pass") && !report_count(report, "warn") &&
	       !report_count(report, "fail");
}

static bool is_ready(const struct request *request, const json_t *report)
{
	bool has_doubts = report_count(report, "warn") || report_count(report, "unknown");

	return !report_count(report, "fail") && !(has_doubts && request->strict);
}

/*
 * Hides secrets in the edits of a fix. An edit quotes whole lines of the user's file, which may
 * contain more than the setting being changed.
 */
static void hide_secrets_in_edits(const json_t *fix)
{
	J_FOREACH(edit, j_get(fix, "edits")) {
		j_set_str(edit, "old", secret_hide_quoted(j_str(edit, "old")));
		j_set_str(edit, "new", secret_hide_quoted(j_str(edit, "new")));
	}
}

bool report_conclude(const struct request *request, json_t *report)
{
	/*
	 * The ExecStartPre= check must not block a service just because nothing could be checked.
	 */
	bool empty = report_judged_nothing(report) && !request->gate;
	bool ready = is_ready(request, report) && !j_false(report, "proven") && !empty;

	findings_finalize_edits(j_get(report, "findings"));
	J_FOREACH(finding, j_get(report, "findings")) {
		hide_secrets_in_edits(j_get(finding, "fix"));
		J_FOREACH(other, j_get(finding, "alternatives"))
			hide_secrets_in_edits(other);
	}
	unchecked_add_findings(report);
	j_set_str(report, "verdict", ready ? "ready" : "not-ready");
	return ready;
}

int report_output(const struct request *request, json_t *report)
{
	static const struct printer printer = { report_print, report_prometheus };
	bool ready = report_conclude(request, report);

	output_document(request, &printer, report);
	if (ready)
		return EXIT_SUCCESS;
	return is_ready(request, report) ? EXIT_UNPROVEN : EXIT_FAILURE;
}

int status_output(const struct request *request, json_t *report)
{
	static const struct printer printer = { status_print, status_prometheus };

	report_conclude(request, report);
	output_document(request, &printer, report);
	return is_ready(request, report) ? EXIT_SUCCESS : EXIT_FAILURE;
}
