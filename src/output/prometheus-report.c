/* Prints the report of check or verify as Prometheus metrics. */
#include "src/output/prometheus.h"
#include "src/output/report-services.h"

void metric_set_answers(json_t *metrics, const struct family *family, const json_t *row,
			const char *labels)
{
	FOREACH_QUESTION(question)
		metric_set(metrics, family,
			   text("%s,%s", labels,
				LABELS("question", question->key, "answer",
				       j_str(row_answer(row, question), "answer"))),
			   1);
}

/* A rule may have many findings for one device. Only the worst status is exported. */
static void put_rules(json_t *m, const json_t *report, const char *service)
{
	static const struct family family = { "rule_status",
					      "The worst status of a rule's findings; always 1." };
	static const char *const worst_first[] = { "fail", "warn", "unknown", "pass", "skip" };
	json_auto_t *done = json_object();

	FOREACH_ROW(status, worst_first)
		J_FOREACH(finding, j_get(report, "findings")) {
			const char *labels = LABELS("rule", j_str(finding, "rule"), "device",
						    j_str(finding, "device"));

			if (!j_is(finding, "status", *status) || json_object_get(done, labels))
				continue;
			j_set_bool(done, labels, true);
			metric_set(m, &family,
				   text("%s,%s,%s", service, labels, LABELS("status", *status)), 1);
		}
}

/*
 * Exports the results of verify. The metric names differ from those of check, so that the two
 * metrics files of one unit do not collide.
 */
static void put_verification(json_t *m, const json_t *report, const char *service)
{
	static const struct plain_metric rows[] = {
		{ "proven", { "verify_proven", "Whether every test that verify ran was proven." } },
		{ "census_time", { "verify_timestamp_seconds", "When verify began." } },
		{},
	};
	static const struct plain_metric figures[] = {
		{ "real_time_factor.median",
		  { "verify_real_time_factor",
		    "Median synthesis time divided by audio duration." } },
		{ "first_audio_seconds.median",
		  { "verify_first_audio_seconds", "The median time to the first audio." } },
		{},
	};
	const json_t *timed = j_find(j_get(report, "findings"), "rule", "verify.realtime");

	metric_set_all(m, rows, report, service);
	if (!j_get(timed, "evidence.inconclusive"))
		metric_set_all(m, figures, j_get(timed, "evidence"), service);
}

/*
 * Every series has a "unit" label, so that the metrics files of several units can share one
 * textfile collector directory.
 */
void report_prometheus(FILE *f, const json_t *report)
{
	static const struct family ready = { "check_ready", "Whether the verdict is ready." };
	static const struct family check_answer = {
		"check_answer", "The answer to one of the six questions; always 1."
	};
	static const struct family verify_answer = {
		"verify_answer", "The answer of verify to one of the six questions; always 1."
	};
	static const struct family info = { "check_info", "What was checked; always 1." };
	static const struct plain_metric rows[] = {
		{ "census_time",
		  { "check_timestamp_seconds", "When the census for the check was taken." } },
		{ "plan.forecast.rtf",
		  { "check_forecast_real_time_factor",
		    "Central estimate of the engine's real-time factor." } },
		{ "plan.need_bytes", { "check_need_bytes", "The memory that the engine needs." } },
		{ "plan.headroom_bytes",
		  { "check_headroom_bytes", "The memory available to the engine." } },
		{},
	};
	const json_t *plan = j_get(report, "plan");
	const char *unit = j_get(plan, "unit") ? text("%s.service", j_show(plan, "unit")) : NULL;
	const char *service = LABELS("unit", unit, "user", either(j_str(plan, "user"), "root"));
	json_auto_t *m = json_object();

	if (j_get(report, "proven")) {
		put_verification(m, report, service);
	} else {
		metric_set(m, &ready, service, j_is(report, "verdict", "ready"));
		metric_set(m, &info,
			   text("%s,%s", service,
				LABELS("device", j_str(plan, "device"), "engine",
				       j_show(plan, "engine"), "backend", j_str(plan, "backend"))),
			   1);
		metric_set_all(m, rows, report, service);
	}
	J_FOREACH(row, j_get(report, "services"))
		metric_set_answers(m, j_get(report, "proven") ? &verify_answer : &check_answer, row,
				   text("%s,%s", service, LABELS("service", j_str(row, "name"))));
	put_rules(m, report, service);
	metrics_print(f, m);
}
