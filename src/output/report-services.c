#include "src/output/report-services.h"

#include "rules/answer.h"
#include "rules/container/commands.h"

static void describe_instance(json_t *row, const struct service *service)
{
	const json_t *holdings = service->instance.holdings;
	int64_t bytes;
	const json_t *loaded = service_loaded_on(service, &bytes),
		     *device = loaded ?: service->device;
	bool planned = service->plan && !service->plan->implied;

	j_set_str(row, "state", planned ? "planned" : service_state(service));
	j_set_str(row, "device",
		  either(device_id(device), service->binding ? service->binding->absent : NULL));
	j_set_str(row, "device_name", j_str(device, "name"));
	j_set_null(row, "on_device");
	if (loaded || (service_wants_device(service) && holdings && !j_true(holdings, "hidden")))
		j_set_bool(row, "on_device", loaded);
	j_set_int(row, "device_bytes", bytes);
	j_set_int(row, "host_bytes", j_int(holdings, "host_bytes"));
	j_set_int(row, "restarts", service_restarts(service));
}

static void describe_service(json_t *row, const struct service *service)
{
	const struct binding *binding = service->binding;

	j_set_str(row, "name", service->name);
	j_set_str(row, "user", service->host->user);
	j_set_str(row, "kind", service_kind(service));
	j_set_str(row, "unit", service->unit);
	j_set_str(row, "runtime", service->host->runtime->name);
	j_set_str(row, "engine", binding ? binding->engine : j_str(service->profile, "name"));
	j_set_str(row, "task", binding ? either(binding->task, "other") : "tts");
	j_set_str(row, "image", binding ? setting_text(&binding->container->image) : NULL);
	j_set_str(row, "file", binding ? binding->container->origin.file : NULL);
	describe_instance(row, service);
}

static bool is_same_finding(const json_t *a, const json_t *b)
{
	static const char *const keys[] = { "message", "rule",	  "status", "file",	   "line",
					    "device",  "service", "user",   "obsoleted_by" };

	FOREACH_ROW(key, keys)
		if (!streq(j_show(a, *key), j_show(b, *key)))
			return false;
	return true;
}

/* Returns the position of the finding in the report. */
static size_t list_finding(json_t *report, json_t *finding, size_t n_earlier)
{
	json_t *all = j_get(report, "findings");

	for (size_t i = 0; i < n_earlier && in_words("fail warn unknown", j_str(finding, "status"));
	     i++)
		if (is_same_finding(json_array_get(all, i), finding))
			return i;
	json_array_append(all, finding);
	return json_array_size(all) - 1;
}

json_t *report_add_service(json_t *report, const struct service *service, const json_t *findings,
			   finding_filter *is_listed, const struct request *request)
{
	json_t *row = j_add_object(j_array(report, "services"));
	size_t n_earlier = j_count(report, "findings");

	describe_service(row, service);
	findings_mark_obsolete(findings);
	json_object_set_new(row, "questions", answers_of(findings));
	FOREACH_QUESTION(question) {
		json_t *answer = row_answer(row, question);

		if (j_is(answer, "answer", "open") && !j_get(answer, "settled_by"))
			j_set_str(answer, "settled_by", settling_command(service, question));
	}
	j_array(row, "findings");
	J_FOREACH(finding, findings) {
		if (is_listed && !is_listed(finding, request))
			continue;

		size_t index = list_finding(report, finding, n_earlier);

		json_array_append_new(j_get(row, "findings"), json_integer((json_int_t)index));
		j_add_once(j_array(json_array_get(j_get(report, "findings"), index), "services"),
			   service->name);
	}
	return row;
}

json_t *row_findings(const json_t *report, const json_t *row)
{
	json_t *findings = pool_json(json_array());

	J_FOREACH(index, j_get(row, "findings"))
		json_array_append(findings, json_array_get(j_get(report, "findings"),
							   (size_t)j_int(index, "")));
	return findings;
}

json_t *row_answer(const json_t *row, const struct question *question)
{
	return json_object_get(j_get(row, "questions"), question->key);
}

bool report_has_earned_ready(const json_t *report)
{
	J_FOREACH(row, j_get(report, "services"))
		FOREACH_QUESTION(question)
			if (question != &question_speaks &&
			    !j_is(row_answer(row, question), "answer", "yes"))
				return false;
	return j_count(report, "services") > 0;
}
