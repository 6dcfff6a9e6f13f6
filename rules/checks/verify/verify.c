/* The table of the verify.* rules, which check a running engine, and their shared functions. */
#include "rules/checks/verify/verify.h"

#include "lib/quote.h"
#include "rules/checks/host/load.h"
#include "rules/judge.h"

/* Load from other processes above this percentage disturbs timings. An idle desktop is below it. */
#define OTHERS_PERCENT_MAX 25

const json_t *verify_device(const struct plan *plan)
{
	return plan->named ? plan->named->device : NULL;
}

bool verify_got_audio(const struct plan *plan)
{
	J_FOREACH(clip, j_get(plan->observations, "speech.clips"))
		if (j_real(clip, "seconds") > 0)
			return true;
	return false;
}

static const char *others_on_device(const struct plan *plan)
{
	const json_t *watched = j_get(plan->observations, "residency");
	const char *id;
	json_t *figures;

	json_object_foreach(j_get(watched, "devices"), id, figures) {
		double percent = j_get(figures, "others_ns") ?
					 j_real(figures, "others_ns.rise") / 1e7 /
						 j_real(watched, "seconds") :
					 j_real(figures, "others_percent.peak");
		bool used = j_int(figures, "memory_bytes.peak") > 0 &&
			    (!verify_device(plan) || streq(id, device_id(verify_device(plan))));

		if (used && percent > OTHERS_PERCENT_MAX)
			return text("other processes kept %s %.0f%% busy", id,
				    percent < 100 ? percent : 100);
	}
	return NULL;
}

const char *timing_interference(const struct plan *plan)
{
	const json_t *before = j_get(plan->host.census, "host"),
		     *after = j_get(plan->observations, "after");

	if (!j_true(plan->observations, "local"))
		return NULL;
	/* Ignore the load after the test, which the engine caused. Heat counts before and after. */
	return either(either(load_from_others(before), others_on_device(plan)),
		      either(load_from_heat(before, verify_device(plan)),
			     load_from_heat(j_get(after, "host"), j_get(after, "device"))));
}

void fix_read_log(json_t *fix, const struct plan *plan)
{
	const char *service = plan->systemd_unit;

	if (!service && plan->request->container)
		fix_command(fix, "%s logs %s", plan->host.runtime->name,
			    shell_quote(plan->request->container));
	if (service)
		fix_command(
			fix, "journalctl -b %s",
			shell_quote(text("%s=%s",
					 plan->host.user ? "_SYSTEMD_USER_UNIT" : "_SYSTEMD_UNIT",
					 service)));
}

static int ascending(const json_t *a, const json_t *b)
{
	return (j_real(a, "") > j_real(b, "")) - (j_real(a, "") < j_real(b, ""));
}

struct spread spread_of(const json_t *items, const char *key)
{
	json_auto_t *values = json_array();

	J_FOREACH(item, items)
		if (j_real(item, key) >= 0)
			json_array_append(values, j_get(item, key));
	j_sort(values, ascending);

	size_t n = json_array_size(values);
	return (struct spread){
		.median = (j_real(json_array_get(values, n / 2), "") +
			   j_real(json_array_get(values, (n - 1) / 2), "")) /
			  2,
		.min = j_real(json_array_get(values, 0), ""),
		.max = j_real(json_array_get(values, n - 1), ""),
		.n = n,
	};
}

void spread_store(json_t *object, const char *key, struct spread spread)
{
	json_t *stored = j_object(object, key);

	j_set_real(stored, "median", spread.median);
	j_set_real(stored, "min", spread.min);
	j_set_real(stored, "max", spread.max);
	j_set_int(stored, "count", (int64_t)spread.n);
}

const char *spread_text(struct spread spread, const char *unit)
{
	int digits = 1 + (spread.median < 10) + (spread.median < 0.1);
	const char *median = text("%.*f%s", digits, spread.median, unit);

	if (spread.n < 2)
		return median;
	return text("%s (%.*f to %.*f)", median, digits, spread.min, digits, spread.max);
}

const struct rule verify_rules[] = {
	{ "verify.residency", &question_device, RULE_OBSERVES, { .trial = judge_residency } },
	{ "verify.companion", &question_device, 0, { .trial = judge_companion } },
	{ "verify.speech", &question_speaks, RULE_OBSERVES, { .trial = judge_speech } },
	{ "verify.words", &question_speaks, 0, { .trial = judge_words } },
	{ "verify.reference", &question_speaks, 0, { .trial = judge_reference } },
	{ "verify.realtime", &question_speaks, 0, { .trial = judge_realtime } },
	{ "verify.contention", &question_speaks, 0, { .trial = judge_contention } },
	{},
};
