#include "src/output/report-services.h"

#include "lib/quote.h"
#include "rules/answer.h"
#include "rules/container/commands.h"
#include "rules/fixes/edits.h"
#include "rules/fixes/ignore.h"
#include "rules/service/memory-share.h"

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
	j_set_str(row, "engine",
		  binding ? either(binding->engine, j_str(binding->server, "name")) :
			    j_str(service->profile, "name"));
	j_set_str(row, "task", binding ? either(binding->task, "other") : "tts");
	j_set_str(row, "image", binding ? setting_text(&binding->container->image) : NULL);
	j_set_str(row, "file", binding ? binding->container->origin.file : NULL);
	describe_instance(row, service);
}

/* Lists the memory that a service shares with others, unless one of those has listed it already. */
static void add_memory_share(json_t *report, const struct service *service)
{
	const json_t *share = service->sharing ? memory_share_of(service) : NULL;

	J_FOREACH(listed, j_get(report, "memory"))
		if (listed == share)
			return;
	if (j_count(share, "services") > 1)
		json_array_append(j_array(report, "memory"), (json_t *)share);
}

void report_add_word_checks(json_t *report, const struct services *services,
			    const char *transcriber)
{
	FOREACH_ITEM(service, services->list)
		if (transcriber && service->binding && service->binding->container->format &&
		    streq(service->binding->task, "tts") && service_seems_to_run(service))
			j_add_str(j_array(report, "word_checks"),
				  text("%s --transcriber %s", verify_command_for(service->binding),
				       shell_quote(transcriber)));
}

json_t *report_add_service(json_t *report, const struct service *service, const json_t *findings,
			   finding_filter *is_listed, const struct request *request)
{
	json_t *row = j_add_object(j_array(report, "services"));

	describe_service(row, service);
	add_memory_share(report, service);
	findings_mark_obsolete(findings);
	findings_ignore(findings, service_definition(service), request->ignore);
	json_object_set_new(row, "questions", answers_of(findings));
	FOREACH_QUESTION(question) {
		json_t *answer = row_answer(row, question);

		if (j_is(answer, "answer", "open") && !j_get(answer, "settled_by"))
			j_set_str(answer, "settled_by", follow_up_command(service, question));
	}
	j_array(row, "findings");
	J_FOREACH(finding, findings) {
		if (is_listed && !is_listed(finding, request))
			continue;
		json_array_append_new(j_get(row, "findings"),
				      json_integer((json_int_t)j_count(report, "findings")));
		json_array_append(j_get(report, "findings"), finding);
		j_add_str(j_array(finding, "services"), service->name);
	}
	return row;
}

static const char *identity_of_finding(const json_t *finding)
{
	return text("%d\n%s\n%s\n%s\n%s\n%s\n%s", finding_automatic_fix(finding) != NULL,
		    j_show(finding, "rule"), j_show(finding, "status"), j_show(finding, "file"),
		    j_show(finding, "line"), j_show(finding, "obsoleted_by"),
		    j_show(finding, "message"));
}

void report_merge_findings(json_t *report)
{
	json_auto_t *all = json_copy(j_get(report, "findings")), *by_identity = json_object(),
		    *moved_to = json_array();
	json_t *kept = j_get(report, "findings");

	json_array_clear(kept);
	J_FOREACH(finding, all) {
		bool merges = j_get(finding, "services") &&
			      in_words("fail warn unknown", j_str(finding, "status"));
		const char *identity = merges ? identity_of_finding(finding) : "";
		json_t *position = json_object_get(by_identity, identity);

		if (position) {
			json_t *first = json_array_get(kept, (size_t)j_int(position, ""));

			json_array_extend(j_get(first, "services"), j_get(finding, "services"));
			finding_merge_edits(first, finding);
			json_array_append(moved_to, position);
			continue;
		}
		json_array_append_new(moved_to, json_integer((json_int_t)json_array_size(kept)));
		json_array_append(kept, finding);
		if (merges)
			json_object_set(by_identity, identity,
					json_array_get(moved_to, J_INDEX(finding)));
	}
	J_FOREACH(row, j_get(report, "services"))
		J_FOREACH(index, j_get(row, "findings"))
			json_array_set(j_get(row, "findings"), J_INDEX(index),
				       json_array_get(moved_to, (size_t)j_int(index, "")));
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
