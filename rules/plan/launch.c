#include "rules/plan/launch.h"

#include <ctype.h>

#include "lib/census/hardware.h"
#include "lib/quote.h"
#include "lib/template.h"
#include "rules/container/cdi.h"
#include "rules/plan/profile.h"

#define MODELS "/models/"
#define PLACEHOLDER_DIRECTORY "/EDIT-ME/"
#define XRT_HOME "/opt/xilinx/xrt"

static bool on_host_network(const struct plan *plan)
{
	return streq(plan->request->network, "host");
}

static int64_t outer_port(const struct plan *plan)
{
	return plan->request->port ?: j_int(plan->profile, "port");
}

static int64_t inner_port(const struct plan *plan)
{
	return j_true(plan->profile, "fixed_port") ? j_int(plan->profile, "port") :
						     outer_port(plan);
}

/* The file that plays a role, or a stand-in where one is required. */
static const char *model_name(const struct plan *plan, const json_t *role)
{
	const json_t *model = j_find(plan->models, "role", j_str(role, "role"));

	if (model || !role_required(role, plan->profile, plan_backend(plan)))
		return j_str(model, "name");
	return either(j_str(role, "example"), j_str(role, "role"));
}

json_t *launch_placeholders(const struct plan *plan)
{
	const char *device = j_str(profile_backend(plan->profile, plan_backend(plan)), "device");
	json_t *values = json_object();

	j_set_str(values, "backend", plan_backend(plan));
	j_set_str(values, "host", on_host_network(plan) ? "127.0.0.1" : "0.0.0.0");
	j_set_int(values, "port", inner_port(plan));
	j_set_str(values, "config", LAUNCH_CONFIG);
	j_set_str(values, "arch", j_str(plan->device, "arch"));
	j_set_str(values, "compute_capability", startswith(j_str(plan->device, "arch"), "sm_"));
	j_set_int(values, "core", j_int(plan->device, "npu.core"));
	J_FOREACH(role, j_get(plan->profile, "models"))
		j_set_str(values, j_str(role, "role"),
			  model_name(plan, role) ? text(MODELS "%s", model_name(plan, role)) :
						   NULL);
	j_set_null(values, "device");
	j_set_str(values, "device", device ? template_word(device, values) : NULL);
	return values;
}

/* systemd would escape a - or . in the name of the link's device unit. */
const char *launch_link(const char *unit, const char *kind)
{
	char *name = text("%s_%s", unit, kind);

	for (char *c = name; *c; c++)
		if (!isascii(*c) || !isalnum(*c))
			*c = '_';
	return text("/dev/%s", name);
}

static const char *link_of(const struct plan *plan)
{
	return launch_link(plan->unit, plan->backend->kind);
}

static void add_devices(json_t *launch, const struct plan *plan)
{
	json_t *devices = j_array(launch, "devices");

	j_set_null(launch, "link");
	if (device_needs_cdi(plan->device)) {
		const char *name = cdi_name(plan->host.census, plan->device);

		if (!name)
			die("%s has no known UUID and is in no CDI spec, so it cannot be told from the other NVIDIA GPUs",
			    device_label(plan->device));
		j_add_str(devices, name);
	} else if (plan->device) {
		j_set_str(launch, "link", link_of(plan));
		/* Only the numbered nodes need another name. */
		J_FOREACH(node, plan->nodes)
			j_add_str(devices, in_words("render accel", j_str(node, "type")) ?
						   link_of(plan) :
						   j_str(node, "path"));
		if (json_array_size(devices) == 0)
			j_add_str(devices, link_of(plan));
	}
}

static void add_identity(json_t *launch, const struct plan *plan)
{
	bool non_root = j_true(plan->profile, "non_root");
	json_t *groups = j_array(launch, "groups");

	if (plan->host.user && plan->identity.groups)
		j_add_str(groups, "keep-groups");
	/* With no user namespace, the host's group ids hold inside. */
	J_FOREACH(node, plan->nodes)
		if (!plan->host.user && non_root && permission_group_serves(node))
			j_add_once(groups, j_show(node, "gid"));
	/* An ACL names the account, which is the container's root. */
	j_set_str(launch, "user", non_root && streq(plan->access, "acl") ? "0" : NULL);
}

static void add_volume(json_t *volumes, const char *source, const char *target, const char *options)
{
	if (contains(source, ":") || contains(target, ":"))
		die("cannot mount \"%s\": Podman would cut the path at its colon",
		    contains(source, ":") ? source : target);
	j_add_str(volumes, text("%s:%s:%s", source, target, options));
}

static void add_models(json_t *launch, const struct plan *plan)
{
	const char *options =
		in_words("enforcing permissive", j_str(plan->host.census, "host.selinux.mode")) ?
			"ro,z" :
			"ro";
	json_t *volumes = j_array(launch, "volumes");

	j_set_str(launch, "mount_options", options);
	J_FOREACH(model, plan->models) {
		if (j_is(model, "format", "folder") && !j_true(model, "has_links")) {
			add_volume(volumes, j_str(model, "source"),
				   text(MODELS "%s", j_str(model, "name")), options);
			continue;
		}
		J_FOREACH(file, j_get(model, "files"))
			add_volume(volumes, j_str(file, "source"),
				   text(MODELS "%s", j_str(file, "name")), options);
	}
	j_array(launch, "placeholders");
	J_FOREACH(role, j_get(plan->profile, "models")) {
		const char *name = model_name(plan, role);
		/* Whoever writes the command line and mounts things has seen to the models. */
		bool provided = plan->request->exec && plan->request->volume;

		if (name && !provided && !j_find(plan->models, "role", j_str(role, "role"))) {
			j_add_str(j_array(launch, "placeholders"),
				  text(PLACEHOLDER_DIRECTORY "%s", name));
			add_volume(volumes, text(PLACEHOLDER_DIRECTORY "%s", name),
				   text(MODELS "%s", name), options);
		}
	}
	json_array_extend(volumes, plan->request->volume);
}

static void add_variables(json_t *list, const json_t *variables, const json_t *values)
{
	const char *name;
	json_t *value;

	json_object_foreach((json_t *)variables, name, value)
		j_add_str(list, template_word(text("%s=%s", name, j_str(value, "")), values));
}

static void add_runtime(json_t *launch, const struct plan *plan, const json_t *values)
{
	const struct driver *driver = driver_by_name(j_str(plan->device, "driver"));
	const char *xrt = plan_uses(plan, "xdna") ? j_str(plan->host.census, "xrt.prefix") : NULL;
	json_t *env = j_array(launch, "device_env"), *volumes = j_array(launch, "device_volumes");

	/* Unlike the ways to choose a device, this fails closed, and hides software drivers. */
	if (plan_uses(plan, "vulkan") && driver && driver->manifests)
		j_add_str(env, text("VK_LOADER_DRIVERS_SELECT=%s", driver->manifests));
	if (xrt) {
		add_volume(volumes, xrt, XRT_HOME, "ro");
		j_add_str(env, "XILINX_XRT=" XRT_HOME);
		j_add_str(env,
			  text("LD_LIBRARY_PATH=" XRT_HOME "%s",
			       either(startswith(j_str(plan->host.census, "xrt.library_dir"), xrt),
				      "/lib")));
	}
	add_variables(env, j_get(plan->profile, "env"), values);
	add_variables(env, j_get(profile_backend(plan->profile, plan_backend(plan)), "env"),
		      values);
	json_array_extend(j_array(launch, "env"), plan->request->env);
	j_set_bool(launch, "memlock", plan_uses(plan, "xdna"));
}

/* A group, such as an option and its value, goes in whole or not at all. */
static void add_arguments(json_t *args, const json_t *groups, const json_t *values)
{
	J_FOREACH(group, groups) {
		json_auto_t *words = json_array();

		J_FOREACH_STR(word, group)
			j_add_str(words, template_word(word, values));
		if (json_array_size(words) == json_array_size(group))
			json_array_extend(args, words);
	}
}

static json_t *filled_in(json_t *config, const json_t *values)
{
	json_t *copy = json_copy(config), *member;
	const char *key;

	J_FOREACH(item, config)
		json_array_set_new(copy, J_INDEX(item), filled_in(item, values));
	json_object_foreach(config, key, member)
		json_object_set_new(copy, key, filled_in(member, values));
	if (json_is_string(config)) {
		json_decref(copy);
		return j_string(template_word(json_string_value(config), values));
	}
	return copy;
}

static void add_command(json_t *launch, const struct plan *plan, const json_t *values)
{
	const json_t *backend = profile_backend(plan->profile, plan_backend(plan));
	const char *line = plan->request->exec;
	json_t *config = j_get(j_get(backend, "config") ? backend : plan->profile, "config");

	j_set_str(launch, "entrypoint",
		  either(plan->request->entrypoint,
			 line ? NULL : j_str(plan->profile, "entrypoint")));
	json_object_set_new(launch, "config", config ? filled_in(config, values) : json_null());
	if (!line) {
		add_arguments(j_array(launch, "args"), j_get(plan->profile, "args"), values);
		add_arguments(j_array(launch, "args"), j_get(backend, "args"), values);
	} else if (json_object_set_new(launch, "args", shell_split(line)) < 0) {
		die("--exec: a quote is not closed");
	}
}

json_t *launch_make(const struct plan *plan)
{
	json_auto_t *values = launch_placeholders(plan);
	json_t *launch = json_object();
	const char *image = either(plan->request->image,
				   profile_setting(plan->profile, plan_backend(plan), "image"));
	bool published = !on_host_network(plan) && !streq(plan->request->network, "none");

	j_set_str(launch, "image", either(image, text("localhost/%s:latest", plan_engine(plan))));
	j_set_str(launch, "publish",
		  published ?
			  text("127.0.0.1:%d:%d", (int)outer_port(plan), (int)inner_port(plan)) :
			  NULL);
	add_devices(launch, plan);
	add_identity(launch, plan);
	add_runtime(launch, plan, values);
	add_models(launch, plan);
	add_command(launch, plan, values);
	return launch;
}
