/* Prints the report of the status command as Prometheus metrics. */
#include "src/output/prometheus.h"
#include "src/output/report-services.h"

#define CAUSE_MAX 200

static const json_t *finding_of(const json_t *report, const json_t *service, const char *rules,
				const char *statuses)
{
	J_FOREACH(finding, row_findings(report, service))
		if (in_globs(rules, j_str(finding, "rule")) &&
		    in_words(statuses, j_str(finding, "status")))
			return finding;
	return NULL;
}

/*
 * Returns the finding that best explains a symptom. A failure found in the log or in the service's
 * files is preferred to its consequences, such as a failed unit.
 */
static const json_t *cause_of(const json_t *report, const json_t *service, const json_t *symptom)
{
	if (j_is(symptom, "rule", "unit.drift"))
		return symptom;
	J_FOREACH(finding, row_findings(report, service))
		if (j_is(finding, "status", "fail") &&
		    !in_words("unit.state unit.residency unit.drift log.fallback",
			      j_str(finding, "rule")))
			return finding;
	return symptom;
}

static void put_trouble(json_t *m, const json_t *report, const json_t *service, const char *labels)
{
	static const struct family family = {
		"service_trouble", "What is wrong with a service, and its cause; always 1."
	};
	const json_t *state = finding_of(report, service, "unit.state", "fail warn");
	const struct {
		const char *name;
		const json_t *symptom;
	} troubles[] = {
		{ j_is(service, "state", "restarting") || j_is(state, "status", "warn") ?
			  "restarting" :
			  "down",
		  state },
		{ "drifted", finding_of(report, service, "unit.drift", "fail warn") },
		{ "off-device",
		  finding_of(report, service, "unit.residency,log.fallback", "fail") },
	};

	FOREACH_ROW(trouble, troubles) {
		const json_t *cause =
			trouble->symptom ? cause_of(report, service, trouble->symptom) : NULL;

		if (cause)
			metric_set(m, &family,
				   text("%s,%s", labels,
					LABELS("trouble", trouble->name, "rule",
					       j_str(cause, "rule"), "cause",
					       printable(text("%.*s", CAUSE_MAX,
							      j_show(cause, "message"))))),
				   1);
	}
}

void status_prometheus(FILE *f, const json_t *report)
{
	static const struct family up = { "service_up", "Whether the service is running." };
	static const struct family info = { "service_info",
					    "A service that status found; always 1." };
	static const struct family answer = { "service_answer",
					      "The answer to one of the six questions; always 1." };
	static const struct family when = { "status_timestamp_seconds", "When status was run." };
	static const struct plain_metric rows[] = {
		{ "on_device",
		  { "service_on_device",
		    "Whether the service has a model loaded on its device." } },
		{ "device_bytes",
		  { "service_device_bytes", "Device memory used by the service." } },
		{ "host_bytes", { "service_host_bytes", "Host RAM used by the service." } },
		{ "restarts",
		  { "service_restarts",
		    "Number of restarts since the service was started by hand or at boot." } },
		{},
	};
	json_auto_t *m = json_object();

	metric_set(m, &when, LABELS("host", j_show(report, "host")), j_real(report, "census_time"));
	J_FOREACH(service, j_get(report, "services")) {
		const char *labels =
			LABELS("host", j_show(report, "host"), "service", j_str(service, "name"),
			       "user", either(j_str(service, "user"), "root"));

		metric_set(
			m, &info,
			text("%s,%s", labels,
			     LABELS("kind", j_str(service, "kind"), "engine",
				    j_str(service, "engine"), "device", j_str(service, "device"))),
			1);
		metric_set(m, &up, labels,
			   j_is(service, "state", "unknown") ? -1 :
							       j_is(service, "state", "running"));
		metric_set_all(m, rows, service, labels);
		metric_set_answers(m, &answer, service, labels);
		put_trouble(m, report, service, labels);
	}
	metrics_print(f, m);
}
