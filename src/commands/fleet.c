/* tts-preflight fleet: ranks hosts for an engine, using their saved censuses. */
#include <time.h>

#include "lib/file.h"
#include "probes/census/saved.h"
#include "rules/judge.h"
#include "src/commands/commands.h"
#include "src/output/fleet-text.h"
#include "src/output/output.h"
#include "src/output/prometheus.h"
#include "src/output/report.h"
#include "src/planning.h"
#include "src/saved/record.h"

#define STALE_SECONDS (24L * 3600)

static const struct option_row fleet_options[] = {
	OPTION_HEADING("The fleet"),
	{ "strict", OPTION_FLAG(strict), NULL, "fail unless every host is ready" },
	{},
};

struct deployment {
	struct request request;
	json_t *profile, *models;
};

static json_t *census_paths(const struct request *request)
{
	json_t *paths = json_array();

	j_add_str(paths, request->census);
	J_FOREACH_STR(operand, request->operands) {
		struct stat st;

		if (stat(operand, &st) < 0 || !S_ISDIR(st.st_mode)) {
			j_add_str(paths, operand);
			continue;
		}

		size_t before = json_array_size(paths);
		json_auto_t *listed = list_directory(operand, "*.json");

		J_FOREACH_STR(path, listed)
			if (!endswith(path, RECORD_SUFFIX))
				j_add_str(paths, path);
		if (json_array_size(paths) == before)
			die("%s contains no readable census (*.json)", operand);
	}
	if (json_array_size(paths) == 0)
		die("fleet needs census files, or a directory of them; create one with \"tts-preflight census --json\"");
	return paths;
}

static int rank_of_forecast(const json_t *row)
{
	if (!j_get(row, "plan.forecast"))
		return 1;
	return j_real(row, "plan.forecast.rtf") <= 1 ? 0 : 2;
}

/* Orders two result rows. Returns a negative number if `a` is the better host. */
static int compare_rows(const json_t *a, const json_t *b)
{
	const double differences[] = {
		j_is(b, "verdict", "ready") - j_is(a, "verdict", "ready"),
		j_is(a, "verdict", "unreadable") - j_is(b, "verdict", "unreadable"),
		j_true(a, "stale") - j_true(b, "stale"),
		!j_get(a, "plan.device") - !j_get(b, "plan.device"),
		(report_count(a, "unknown") > 0) - (report_count(b, "unknown") > 0),
		rank_of_forecast(a) - rank_of_forecast(b),
		j_real(a, "plan.forecast.rtf") - j_real(b, "plan.forecast.rtf"),
		j_real(b, "plan.headroom_bytes") - j_real(a, "plan.headroom_bytes"),
		strverscmp(j_show(a, "host"), j_show(b, "host")),
		strverscmp(j_show(a, "file"), j_show(b, "file")),
	};

	FOREACH_ROW(difference, differences)
		if (*difference != 0)
			return *difference < 0 ? -1 : 1;
	return 0;
}

static int compare_entries(const void *a, const void *b)
{
	return compare_rows(*(json_t *const *)a, *(json_t *const *)b);
}

/*
 * Returns the result row for one host and device. The evidence of the findings is dropped, so that
 * a row's size does not depend on the size of the census.
 */
static json_t *judge_host(const struct deployment *d, json_t *census, const char *device)
{
	struct request request = d->request;

	request.device = device;

	_cleanup_plan_ struct plan plan = plan_make(&request, census, d->profile, d->models);
	json_auto_t *findings = judge_plan(&plan), *report = report_make(&plan, findings);

	report_conclude(&request, report);

	json_t *row = json_pack("{sO sO sO sO s[] so}", "host", json_object_get(report, "host"),
				"census_time", json_object_get(report, "census_time"), "verdict",
				j_get(report, "verdict"), "plan", j_get(report, "plan"), "findings",
				"device_name", j_string(j_str(plan.device, "name")));
	J_FOREACH(finding, findings)
		if (in_words("fail warn unknown", j_str(finding, "status"))) {
			json_object_clear(evidence(finding));
			json_array_append(j_get(row, "findings"), finding);
		}
	return row;
}

/* Returns the result row for a host. If --device matches several devices, the best one counts. */
static json_t *judge_best(const struct deployment *d, json_t *census)
{
	json_auto_t *matches = d->request.device ? census_select(census, d->request.device) : NULL;
	json_t *best = NULL;

	if (json_array_size(matches) < 2)
		return judge_host(d, census, d->request.device);
	J_FOREACH(device, matches) {
		json_auto_t *row = judge_host(d, census, device_id(device));

		if (!best || compare_rows(row, best) < 0) {
			json_decref(best);
			best = json_incref(row);
		}
	}
	return best;
}

static json_t *row_of(const struct deployment *d, const char *path, int64_t now)
{
	size_t mark = pool_mark();
	const char *problem;
	json_auto_t *census = census_read(path, &problem);
	json_t *row =
		census ? judge_best(d, census) :
			 json_pack("{sn sn ss sn s[] so}", "host", "census_time", "verdict",
				   "unreadable", "plan", "findings", "error", j_string(problem));

	j_set_str(row, "file", path);
	j_set_bool(row, "stale", census && now - j_int(census, "time") > STALE_SECONDS);
	pool_release(mark);
	return row;
}

static int run_fleet(struct request *request)
{
	static const struct printer printer = { fleet_print, fleet_prometheus };
	json_auto_t *paths = census_paths(request), *hosts = json_array();
	size_t n = json_array_size(paths), ready = 0;
	json_t **rows = pool_with(calloc(n, sizeof(json_t *)), free);
	int64_t now = time(NULL);

	request->census = j_at(paths, 0);
	deployment_validate(request, NULL);

	json_auto_t *profile = deployment_profile(request),
		    *models = deployment_models(request, profile);
	struct deployment deployment = { *request, profile, models };

	deployment.request.strict = false;
	J_FOREACH_STR(path, paths)
		rows[J_INDEX(path)] = row_of(&deployment, path, now);
	qsort((void *)rows, n, sizeof(json_t *), compare_entries);
	for (size_t i = 0; i < n; i++) {
		ready += j_is(rows[i], "verdict", "ready");
		json_array_append_new(hosts, rows[i]);
	}

	bool good = request->strict ? ready == n : ready > 0;
	json_auto_t *fleet =
		json_pack("{si ss sI ss so sO}", "schema_version", SCHEMA_VERSION, "tool_version",
			  VERSION, "time", (json_int_t)now, "verdict", good ? "ready" : "not-ready",
			  "engine", j_string(j_str(profile, "name")), "hosts", hosts);

	output_document(request, &printer, fleet);
	return good ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command fleet_command = {
	.name = "fleet",
	.summary = "Say which hosts can run the engine, from their saved censuses",
	.operands = "CENSUS|DIR...",
	.options = { plan_options, fleet_options, host_options, container_options, voice_options,
		     output_options },
	.run = run_fleet,
	.unused = "skip timeout wake xrt-prefix bandwidth",
	.why_unused = "it only reads saved censuses and probes nothing",
	.common = "engine model need device from strict json",
};
