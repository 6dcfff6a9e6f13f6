#include "rules/plan/placeholders.h"

#include "rules/plan/no-container.h"
#include "rules/plan/profile.h"

int64_t plan_host_port(const struct plan *plan)
{
	return plan->request->port ?: j_int(plan->profile, "port");
}

/* True if --port changes only the published port, so that the image's health check still works. */
static bool keeps_usual_port(const struct plan *plan)
{
	return j_true(plan->profile, "health_checks_port") && plan->host.runtime->containers &&
	       !plan->request->network && !plan->request->exec;
}

static bool has_fixed_port(const struct plan *plan)
{
	return j_true(plan->profile, "fixed_port") && !no_container_arguments(plan);
}

bool plan_listens_everywhere(const struct plan *plan)
{
	return (!plan->host.runtime->containers || streq(plan->request->network, "host")) &&
	       (has_fixed_port(plan) || j_true(plan->profile, "listens_everywhere"));
}

int64_t plan_engine_port(const struct plan *plan)
{
	return has_fixed_port(plan) || keeps_usual_port(plan) ? j_int(plan->profile, "port") :
								plan_host_port(plan);
}

const char *plan_path(const struct plan *plan, const char *path)
{
	return plan->host.runtime->containers ? path : text("/run/%s%s", plan->unit, path);
}

const char *plan_model_name(const struct plan *plan, const json_t *role)
{
	const json_t *model = j_find(plan->models, "role", j_str(role, "role"));

	if (model || !role_required(role, plan->profile, plan_backend(plan)))
		return j_str(model, "name");
	return either(j_str(role, "example"), j_str(role, "role"));
}

/*
 * In its own network namespace the engine listens on all addresses. --listen applies to the
 * published port.
 */
static const char *engine_address(const struct plan *plan)
{
	if (plan->host.runtime->containers && !streq(plan->request->network, "host"))
		return "0.0.0.0";
	return either(plan->request->listen, DEFAULT_LISTEN);
}

/*
 * Returns the path of the model that --voice names, or else the name, for the engine to download.
 */
static const char *chosen_voice(const struct plan *plan)
{
	const char *voice = plan->request->default_voice;

	J_FOREACH(model, plan->models)
		if (j_is(model, "name", voice) || j_is(model, "name", text("%s.onnx", voice)))
			return plan_path(plan, text(MODEL_DIRECTORY "%s", j_str(model, "name")));
	return voice;
}

json_t *placeholder_values(const struct plan *plan)
{
	const char *device = j_str(profile_backend(plan->profile, plan_backend(plan)), "device");
	json_t *values = json_object();

	j_set_str(values, "backend", plan_backend(plan));
	j_set_str(values, "host", engine_address(plan));
	j_set_int(values, "port", plan_engine_port(plan));
	j_set_str(values, "config", plan_path(plan, CONFIG_PATH));
	j_set_str(values, "arch", j_str(plan->device, "arch"));
	j_set_str(values, "compute_capability", startswith(j_str(plan->device, "arch"), "sm_"));
	j_set_int(values, "core", j_int(plan->device, "npu.core"));
	J_FOREACH(role, j_get(plan->profile, "models")) {
		const char *name = plan_model_name(plan, role);

		j_set_str(values, j_str(role, "role"),
			  name ? plan_path(plan, text(MODEL_DIRECTORY "%s", name)) :
				 j_str(role, "default"));
	}
	if (plan->request->default_voice)
		j_set_str(values, VOICE_ROLE, chosen_voice(plan));
	j_set_str(values, "device", device ? placeholders_fill(device, values) : NULL);
	return values;
}

const char *placeholders_fill(const char *word, const json_t *values)
{
	const char *done = "", *open, *close;

	while ((open = strstr(word, "{{")) && (close = strstr(open, "}}"))) {
		const json_t *value =
			json_object_getn(values, open + 2, (size_t)(close - open - 2));

		if (!j_get(value, ""))
			return NULL;
		/* Before a port, as in a URL, an IPv6 address needs brackets. */
		bool bracket = startswith(open, "{{host}}:") && contains(j_str(value, ""), ":");
		done = text(bracket ? "%s%.*s[%s]" : "%s%.*s%s", done, (int)(open - word), word,
			    j_show(value, ""));
		word = close + 2;
	}
	return text("%s%s", done, word);
}

/*
 * Omits each member whose placeholder has no value, and each object that becomes empty as a result.
 */
static json_t *filled_tree(json_t *tree, const json_t *values)
{
	if (json_is_string(tree))
		return j_string(placeholders_fill(json_string_value(tree), values));

	json_t *copy = json_copy(tree), *member;
	const char *key;

	J_FOREACH(item, tree)
		json_array_set_new(copy, J_INDEX(item), filled_tree(item, values));
	json_object_foreach(tree, key, member) {
		json_auto_t *filled = filled_tree(member, values);
		bool lacks_value = json_is_string(member) ? json_is_null(filled) :
							    json_object_size(member) > 0 &&
								    json_object_size(filled) == 0;

		if (lacks_value)
			json_object_del(copy, key);
		else
			json_object_set(copy, key, filled);
	}
	return copy;
}

json_t *plan_config(const struct plan *plan)
{
	const json_t *backend = profile_backend(plan->profile, plan_backend(plan));
	json_auto_t *values = placeholder_values(plan);

	return filled_tree(j_get(backend, "config") ?: j_get(plan->profile, "config"), values);
}
