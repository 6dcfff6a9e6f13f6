/* From a plan to the words that go into the templates. */
#include "src/writers/values.h"

#include "lib/number.h"
#include "rules/container/quadlet-keys.h"
#include "rules/plan/build.h"
#include "rules/plan/launch.h"
#include "rules/plan/profile.h"
#include "src/writers/udev.h"

static void add_option(json_t *words, const char *option, const char *value)
{
	if (!value)
		return;
	j_add_str(words, option);
	j_add_str(words, value);
}

/* It names no file, so that nothing but the host can keep the engine from starting. */
static void add_gate(json_t *values, const struct plan *plan)
{
	const char *self =
		either(plan->request->self_path,
		       either(j_str(plan->host.census, "host.tool_path"), DEFAULT_SELF_PATH));
	const char *engine = either(plan->request->engine, DEFAULT_ENGINE);
	bool known =
		profile_is_built_in(engine) && profile_backend(plan->profile, plan_backend(plan));
	json_t *words = j_array(values, "gate");

	if (*self != '/' || strpbrk(self, "$\"'\\"))
		die("systemd cannot start \"%s\": it must be an absolute path with no $, quote or backslash",
		    self);
	j_set_str(values, "self", self);
	j_add_str(j_array(values, "verify"), self);
	j_add_str(j_array(values, "verify"), "verify");
	add_option(j_array(values, "verify"), "--unit", plan->unit);
	add_option(j_array(values, "verify"), "--user", plan->host.user);
	j_add_str(j_array(values, "verify"), plan->host.user ? NULL : "--rootful");
	j_add_str(words, self);
	add_option(words, "check", "--gate");
	add_option(words, "--engine", known ? engine : "generic");
	add_option(words, "--backend", plan_backend(plan));
	add_option(words, "--device", device_id(plan->device));
	add_option(words, "--passes", j_at(j_get(values, "devices"), 0));
	add_option(words, "--access", plan->device ? plan->access : NULL);
	add_option(words, "--need", exact_size(plan->need.bytes));
	add_option(words, "--unit", plan->unit);
	j_add_str(words, plan->host.user ? NULL : "--rootful");
}

static void add_podman(json_t *values, const struct plan *plan)
{
	static const char *const newer_keys[] = { "Entrypoint", "GroupAdd", "Ulimit" };
	const char *version = j_str(plan->host.census, "podman.version");

	FOREACH_ROW(key, newer_keys)
		j_set_bool(values, text("has_%s", *key), quadlet_has_key(version, *key));
	j_set_bool(values, "has_dropins", version_from(version, QUADLET_DROPINS_SINCE));
}

static void add_names(json_t *values, const struct plan *plan)
{
	const char *link = j_str(values, "link");
	const char *config = j_get(values, "config") ? text("%s.json", plan->unit) : NULL;

	j_set_str(values, "unit", plan->unit);
	j_set_str(values, "unit_file", text("%s.container", plan->unit));
	j_set_str(values, "rules_file", text("99-%s.rules", plan->unit));
	j_set_str(values, "build_file", text("%s-build.env", plan->unit));
	j_set_str(values, "config_file", config);
	j_set_str(values, "config_path", LAUNCH_CONFIG);
	j_set_str(values, "install_file", "install.sh");
	j_add_str(j_array(values, "unit_files"), j_str(values, "unit_file"));
	j_add_str(j_array(values, "unit_files"), config);
	j_set_str(values, "link_name", either(link, ""));
	j_set_str(values, "device_unit", link ? text("dev-%s.device", path_name(link)) : NULL);
}

json_t *template_values(const struct plan *plan)
{
	/* An empty one drops its line, or fails a {{?test}}. */
	static const char *const optional_lists[] = { "args", "groups", "join", "placeholders" };
	json_t *values = launch_make(plan);

	json_object_update_new(values, build_make(plan));
	j_set(values, "container_user", j_get(values, "user"));
	j_set_str(values, "user", plan->host.user);
	j_set_str(values, "target", plan->host.user ? "default.target" : "multi-user.target");
	j_set_str(values, "engine", plan_engine(plan));
	j_set_str(values, "backend_title", plan->backend->title);
	j_set_str(values, "device", device_id(plan->device));
	j_set_str(values, "program",
		  either(path_name(j_str(plan->profile, "entrypoint")), "*server"));
	j_set_bool(values, "builds", j_get(plan->profile, "build"));
	j_set_bool(values, "exec_missing",
		   j_true(plan->profile, "needs_exec") && !plan->request->exec);
	j_set_str(values, "network", plan->request->network);
	j_set(values, "after", plan->request->after);
	add_names(values, plan);
	add_podman(values, plan);
	add_gate(values, plan);
	udev_add_values(values, plan, j_str(values, "link"));
	FOREACH_ROW(list, optional_lists)
		if (j_count(values, *list) == 0)
			j_set_null(values, *list);
	return values;
}
