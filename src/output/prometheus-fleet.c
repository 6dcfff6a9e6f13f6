/* Prints the result of the fleet command as Prometheus metrics. */
#include "src/output/fleet-text.h"
#include "src/output/prometheus.h"

void fleet_prometheus(FILE *f, const json_t *fleet)
{
	static const struct family ready = { "fleet_host_ready",
					     "Whether the host can run the engine." };
	static const struct family info = {
		"fleet_host_info",
		"A host's best device, its verdict and the rule of its first problem; always 1."
	};
	static const struct plain_metric rows[] = {
		{ "census_time",
		  { "fleet_host_census_timestamp_seconds", "When the host's census was taken." } },
		{ "stale", { "fleet_host_stale", "Whether the host's census is over a day old." } },
		{ "plan.headroom_bytes",
		  { "fleet_host_headroom_bytes", "Memory available to the engine on the host." } },
		{ "plan.forecast.rtf",
		  { "fleet_host_forecast_real_time_factor",
		    "Central estimate of the engine's real-time factor on the host." } },
		{},
	};
	json_auto_t *m = json_object();

	J_FOREACH(row, j_get(fleet, "hosts")) {
		const char *labels = LABELS("engine", j_str(fleet, "engine"), "host",
					    j_str(row, "host"), "file", j_str(row, "file"));

		metric_set(m, &ready, labels, j_is(row, "verdict", "ready"));
		metric_set(m, &info,
			   text("%s,%s", labels,
				LABELS("device", j_str(row, "plan.device"), "backend",
				       j_str(row, "plan.backend"), "verdict", j_str(row, "verdict"),
				       "rule", j_str(fleet_first_cause(row), "rule"))),
			   1);
		metric_set_all(m, rows, row, labels);
	}
	metrics_print(f, m);
}
