/*
 * Checks for other load on the host, high temperatures and held lock files. These slow an engine
 * but do not stop it, so no rule here fails. Load and temperature cause a warning only if this run
 * takes timings.
 */
#include "rules/checks/host/load.h"

#include "lib/census/describe.h"
#include "rules/judge.h"

#define LOAD_PER_CPU_MAX 1.0
#define HEAT_MARGIN 5 /* degrees below a sensor's own limit */
#define HEAT_MAX 95   /* degrees Celsius, for a sensor with no limit or a higher one */

const char *load_from_others(const json_t *host)
{
	/*
	 * Limits for pressure stall information (PSI): the percentage of the last 10 seconds in
	 * which some task had to wait for the resource.
	 */
	static const struct {
		const char *resource;
		double max;
	} pressures[] = { { "cpu", 50 }, { "memory", 10 } };
	double load = j_real(host, "load_average"), cpus = j_real(host, "cpus");

	if (cpus > 0 && load > cpus * LOAD_PER_CPU_MAX + 1)
		return text("the load average is %.1f on %.0f CPUs", load, cpus);
	FOREACH_ROW(row, pressures)
		if (j_real(j_get(host, "pressure"), row->resource) > row->max)
			return text("%s pressure is %.0f%%", row->resource,
				    j_real(j_get(host, "pressure"), row->resource));
	return NULL;
}

static const char *heat_of(const json_t *sensor, const char *name)
{
	double now = j_real(sensor, "celsius"), limit = j_real(sensor, "limit_celsius");
	double threshold = HEAT_MAX;

	if (limit > 0 && limit - HEAT_MARGIN < threshold)
		threshold = limit - HEAT_MARGIN;
	return now > 0 && now >= threshold ? text("%s is at %.0f C", name, now) : NULL;
}

const char *load_from_heat(const json_t *host, const json_t *device)
{
	const char *heat = heat_of(device, j_show(device, "id"));

	J_FOREACH(sensor, j_get(host, "temperatures"))
		heat = either(heat, heat_of(sensor, j_show(sensor, "name")));
	return heat;
}

/* Warns if timings were taken, which only --validate does. Otherwise gives advice. */
static json_t *report_disturbance(const struct plan *plan, struct findings *out, const char *cause)
{
	if (j_count(plan->host.census, "validation.tests") > 0)
		return warn(out, "%s, so the timings of xrt-smi validate are inconclusive", cause);
	return advise(out, "%s, so timings taken now would be inconclusive", cause);
}

static void judge_pressure(const struct plan *plan, struct findings *out)
{
	const json_t *host = j_get(plan->host.census, "host");

	out->device = NULL;
	if (load_from_others(host))
		fix(report_disturbance(plan, out, load_from_others(host)), "",
		    "measure when the other work has ended");
	else if (j_real(host, "load_average") >= 0)
		pass(out, "the load average is %.1f", j_real(host, "load_average"));
}

static void judge_temperature(const struct plan *plan, struct findings *out)
{
	const json_t *host = j_get(plan->host.census, "host");
	const char *heat = load_from_heat(host, plan->device);

	if (heat)
		fix(report_disturbance(plan, out, text("%s and may be throttled", heat)), "",
		    "let it cool down, and check its fans and airflow");
	else if (j_real(plan->device, "celsius") > 0 || j_count(host, "temperatures") > 0)
		pass(out, "no sensor is near its limit");
}

static void judge_locks(const struct plan *plan, struct findings *out)
{
	out->device = NULL;
	J_FOREACH(lock, j_get(plan->host.census, "locks")) {
		const char *status = "unknown";

		if (j_get(lock, "held"))
			status = j_true(lock, "held") ? "warn" : "pass";

		json_t *finding = found(out, status, "%s", describe_lock(lock));
		j_set(evidence(finding), "lock", lock);
		if (j_true(lock, "held"))
			fix(finding, "",
			    "wait for the process that holds the lock, or stop it if it does not need the device; removing the lock file would let two jobs run at once");
	}
}

const struct rule load_rules[] = {
	{ "load.pressure", &question_speaks, 0, { .plan = judge_pressure } },
	{ "load.temperature", &question_speaks, 0, { .plan = judge_temperature } },
	{ "load.lock", &question_starts, 0, { .plan = judge_locks } },
	{},
};
