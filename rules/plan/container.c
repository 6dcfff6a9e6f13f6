#include "rules/plan/container.h"

#include <ctype.h>

#include "lib/census/hardware.h"
#include "lib/number.h"
#include "lib/quote.h"
#include "rules/container/cdi.h"
#include "rules/container/format.h"
#include "rules/plan/placeholders.h"
#include "rules/plan/profile.h"

#define XRT_HOME "/opt/xilinx/xrt"

struct planner {
	const struct plan *plan;
	const json_t *placeholders;
	struct container *container;
	const char *problem;
};

/* systemd would escape a - or . in the name of the link's device unit. */
const char *device_link(const char *unit, const char *kind)
{
	char *name = text("%s_%s", unit, kind);

	for (char *c = name; *c; c++)
		if (!isascii(*c) || !isalnum(*c))
			*c = '_';
	return text("/dev/%s", name);
}

const char *link_device_unit(const char *link)
{
	return text("dev-%s.device", path_name(link));
}

const char *plan_link(const struct plan *plan)
{
	if (!plan->device || device_cdi_kind(plan->device))
		return NULL;
	return device_link(plan->unit, plan->backend->kind);
}

const char *plan_image(const struct plan *plan)
{
	const char *published = profile_setting(plan->profile, plan_backend(plan), "image");

	return either(either(plan->request->image, published),
		      text("localhost/%s:latest", plan_engine(plan)));
}

static struct setting planned(const char *value)
{
	value = pool_string(value);
	return (struct setting){ value, value, { .text = value } };
}

static struct setting *new_planned(const char *value)
{
	struct setting setting = planned(value);

	return pool_copy(&setting, sizeof(setting));
}

static void add_device(struct planner *p, const char *name)
{
	struct setting device = planned(name);

	device.origin.text = p->container->format->line(SETTING_DEVICE, name, &p->plan->host);
	container_add_device(p->container, device);
}

static void add_devices(struct planner *p)
{
	const struct plan *plan = p->plan;
	const char *link = plan_link(plan);

	if (link) {
		/* Only the numbered nodes need another name. */
		J_FOREACH(node, plan->nodes)
			add_device(p, node_type_of(node)->numbered ? link : j_show(node, "path"));
		if (json_array_size(plan->nodes) == 0)
			add_device(p, link);
		p->container->device_unit = link_device_unit(link);
	} else if (plan->device && cdi_name(plan->host.census, plan->device)) {
		add_device(p, cdi_name(plan->host.census, plan->device));
	} else if (plan->device) {
		p->problem = text(
			"%s has no known UUID and is in no CDI spec, so it cannot be told from the other NVIDIA GPUs",
			device_label(plan->device));
	}
}

static void add_identity(struct planner *p)
{
	const struct plan *plan = p->plan;
	bool non_root = j_true(plan->profile, "non_root");
	json_auto_t *groups = json_array();

	if (plan->host.user && streq(plan->access, "group"))
		j_add_str(groups, KEEP_GROUPS);
	/* With no user namespace, the host's group ids hold inside. */
	J_FOREACH(node, plan->nodes)
		if (!plan->host.user && non_root && permission_group_serves(node))
			j_add_once(groups, j_show(node, "gid"));
	J_FOREACH_STR(group, groups)
		container_add_group(p->container, planned(group));
	/* An ACL names the account, which is the container's root. */
	if (non_root && streq(plan->access, "acl"))
		p->container->user = planned("0");
	p->container->awaits_access_rule = in_words("acl world", plan->access) &&
					   streq(plan->request->access, plan->access) &&
					   !plan->host.starting;
}

struct identity plan_identity(const struct plan *plan)
{
	struct container container = { 0 };

	add_identity(&(struct planner){ plan, .container = &container });
	return identity_of(&container, plan->profile, &plan->host);
}

static struct mount *add_volume(struct planner *p, const char *source, const char *target,
				const char *options)
{
	if (contains(source, ":") || contains(target, ":"))
		p->problem = text("cannot mount \"%s\": Podman would cut the path at its colon",
				  contains(source, ":") ? source : target);
	return container_add_volume(p->container,
				    planned(text("%s:%s:%s", source, target, options)));
}

static struct mount *add_read_only(struct planner *p, const char *source, const char *target)
{
	const char *selinux = j_str(p->plan->host.census, "host.selinux.mode");

	return add_volume(p, source, target,
			  in_words("enforcing permissive", selinux) ? "ro,z" : "ro");
}

static void add_model(struct planner *p, const json_t *model)
{
	if (j_is(model, "format", "folder") && !j_true(model, "has_links"))
		add_read_only(p, j_str(model, "source"),
			      text(MODEL_DIRECTORY "%s", j_str(model, "name")));
	else
		J_FOREACH(file, j_get(model, "files"))
			add_read_only(p, j_str(file, "source"),
				      text(MODEL_DIRECTORY "%s", j_str(file, "name")));
}

static void add_models(struct planner *p)
{
	const struct plan *plan = p->plan;

	J_FOREACH(model, plan->models)
		add_model(p, model);
	/* Whoever writes the command line and mounts things has seen to the models. */
	if (plan->request->exec && plan->request->volume)
		return;
	J_FOREACH(role, j_get(plan->profile, "models")) {
		const char *name = plan_model_name(plan, role);

		if (name && !j_find(plan->models, "role", j_str(role, "role")))
			add_read_only(p, text(PLACEHOLDER_DIRECTORY "%s", name),
				      text(MODEL_DIRECTORY "%s", name));
	}
}

static bool is_mounted(const struct container *container, const char *target)
{
	FOREACH_ITEM(mount, container->mounts)
		if (streq(mount->target, target))
			return true;
	return false;
}

static void add_mounts(struct planner *p)
{
	const struct plan *plan = p->plan;
	json_auto_t *config = plan_config(plan);
	const char *name;
	json_t *path;

	add_models(p);
	J_FOREACH_STR(volume, plan->request->volume)
		container_add_volume(p->container, planned(volume));
	json_object_foreach(j_get(plan->profile, "volumes"), name, path)
		if (!is_mounted(p->container, j_str(path, "")))
			container_add_volume(p->container, planned(text("%s-%s:%s", plan->unit,
									name, j_str(path, ""))));
	if (config)
		add_read_only(p, text("%s.json", plan->unit), CONFIG_PATH)->beside_file = true;
}

static void add_backend_variable(struct planner *p, const char *name, const char *value)
{
	if (value)
		container_add_variable(p->container, planned(text("%s=%s", name, value)))
			->for_backend = true;
}

static void add_profile_variables(struct planner *p, json_t *variables)
{
	const char *name;
	json_t *value;

	json_object_foreach(variables, name, value)
		add_backend_variable(p, name, placeholders_fill(j_str(value, ""), p->placeholders));
}

static void add_xrt(struct planner *p, const json_t *xrt)
{
	const char *prefix = j_str(xrt, "prefix");

	p->container->memlock = true;
	if (!prefix)
		return;
	add_volume(p, prefix, XRT_HOME, "ro")->for_backend = true;
	add_backend_variable(p, "XILINX_XRT", XRT_HOME);
	add_backend_variable(
		p, "LD_LIBRARY_PATH",
		text(XRT_HOME "%s", either(startswith(j_str(xrt, "library_dir"), prefix), "/lib")));
}

static void add_environment(struct planner *p)
{
	const struct plan *plan = p->plan;

	/*
	 * Unlike the ways to choose a device, this fails closed, and hides software drivers. A
	 * loader before 1.3.234 ignores it, which the gate and passing a single node make harmless.
	 */
	if (plan_uses(plan, "vulkan"))
		add_backend_variable(p, "VK_LOADER_DRIVERS_SELECT",
				     driver_of(plan->device)->manifests);
	if (plan_uses(plan, "xdna"))
		add_xrt(p, j_get(plan->host.census, "xrt"));
	add_profile_variables(p, j_get(plan->profile, "env"));
	add_profile_variables(p, j_get(profile_backend(plan->profile, plan_backend(plan)), "env"));
	J_FOREACH_STR(variable, plan->request->env)
		container_add_variable(p->container, planned(variable));
}

static void add_words(struct planner *p, const json_t *words)
{
	J_FOREACH_STR(word, words)
		LIST_APPEND(p->container->command, new_planned(word));
}

/* A group, such as an option and its value, goes in whole or not at all. */
static void add_arguments(struct planner *p, const json_t *groups)
{
	J_FOREACH(group, groups) {
		json_auto_t *words = json_array();

		J_FOREACH_STR(word, group)
			j_add_str(words, placeholders_fill(word, p->placeholders));
		if (json_array_size(words) == json_array_size(group))
			add_words(p, words);
	}
}

static void add_command(struct planner *p)
{
	const struct plan *plan = p->plan;
	const char *entrypoint = plan->request->entrypoint;

	if (plan->request->exec) {
		json_auto_t *words = shell_split(plan->request->exec);

		add_words(p, words);
	} else {
		entrypoint = either(entrypoint, j_str(plan->profile, "entrypoint"));
		add_arguments(p, j_get(plan->profile, "args"));
		add_arguments(p, j_get(profile_backend(plan->profile, plan_backend(plan)), "args"));
	}
	p->container->image = planned(plan_image(plan));
	p->container->entrypoint = planned(entrypoint);
}

static void add_network(struct planner *p)
{
	const struct plan *plan = p->plan;
	const char *address = either(plan->request->listen, DEFAULT_LISTEN);

	p->container->network = planned(plan->request->network);
	if (in_words("host none", plan->request->network))
		return;
	LIST_APPEND(p->container->ports,
		    POOL_NEW(struct port, contains(address, ":") ? text("[%s]", address) : address,
			     .host_port = plan_host_port(plan),
			     .last_host_port = plan_host_port(plan),
			     .container_port = plan_engine_port(plan)));
}

/* The gate names no file, so that nothing but the host can keep the engine from starting. */
static void add_gate(struct planner *p)
{
	const struct plan *plan = p->plan;
	const struct device_mapping *first = LIST_FIRST(p->container->devices);
	const char *engine = either(plan->request->engine, DEFAULT_ENGINE);
	const char *installed = j_str(plan->host.census, "host.tool_path");
	bool known = profile_built_in(engine) && profile_backend(plan->profile, plan_backend(plan));

	p->container->gate = POOL_NEW(
		struct gate,
		.program = either(either(plan->request->self_path, installed), DEFAULT_SELF_PATH),
		.engine = known ? engine : "generic", .backend = plan_backend(plan),
		.device = device_id(plan->device),
		.passes = first && !first->mount ? first->written : NULL,
		.access = plan->device ? plan->access : NULL, .need = exact_size(plan->need.bytes),
		.unit = plan->unit, .rootful = !plan->host.user);
	p->container->waits_for_device = true;
}

struct container *plan_container(const struct plan *plan, const char **ret_problem)
{
	json_auto_t *placeholders = placeholder_values(plan);
	struct planner p = {
		plan,
		placeholders,
		POOL_NEW(struct container, .format = plan->host.runtime->format, .name = plan->unit,
			 .service = text("%s.service", plan->unit),
			 .description = text("Text-to-speech engine (%s on %s)", plan_engine(plan),
					     plan->backend->title),
			 .engine_label = planned(plan_engine(plan)),
			 .wanted_by =
				 planned(plan->host.user ? "default.target" : "multi-user.target")),
	};

	add_devices(&p);
	add_identity(&p);
	add_environment(&p);
	add_mounts(&p);
	add_command(&p);
	add_network(&p);
	add_gate(&p);
	J_FOREACH_STR(unit, plan->request->after)
		LIST_APPEND(p.container->after, new_planned(unit));
	if (ret_problem)
		*ret_problem = p.problem;
	return p.container;
}

struct binding *plan_binding(const struct plan *plan, const struct container *container)
{
	json_t *links = pool_json(json_object());

	if (plan_link(plan))
		j_set(j_object(links, plan_link(plan)), "node", json_array_get(plan->nodes, 0));
	return binding_resolve(&plan->host, container,
			       &(struct intent){ plan->profile, plan->backend, plan->device },
			       (struct surroundings){ links, j_get(plan->observations,
								   SURROUNDINGS_OBSERVATION) });
}
