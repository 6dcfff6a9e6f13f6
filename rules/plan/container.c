#include "rules/plan/container.h"

#include <ctype.h>

#include "lib/census/hardware.h"
#include "lib/number.h"
#include "lib/quote.h"
#include "rules/container/format.h"
#include "rules/container/port.h"
#include "rules/container/systemd/systemd.h"
#include "rules/framework/assess.h"
#include "rules/framework/wheels.h"
#include "rules/migration/kept.h"
#include "rules/plan/no-container.h"
#include "rules/plan/placeholders.h"
#include "rules/plan/planner.h"
#include "rules/plan/profile.h"
#include "rules/plan/secrets.h"

#define XRT_HOME "/opt/xilinx/xrt"
/* Any user can write to /var/tmp, and a volume that is mounted there inherits that mode. */
#define MIOPEN_HOME "/var/tmp"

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
	if (!plan->device || device_cdi_kind(plan->device) || j_get(plan->host.census, "host.lxc"))
		return NULL;
	return device_link(plan->unit, plan->backend->kind);
}

const char *link_as_passed(const struct container *container, const char *link, const json_t *node)
{
	if (!container->through_api)
		return link;
	return text("%s" NODE_COPY_SUFFIX ":/dev/%s", link,
		    j_is(node, "type", "accel") ? "accel" : "dri");
}

const json_t *plan_absent_node(const struct plan *plan)
{
	return pool_json(json_pack("{ss}", "type", plan_uses(plan, "xdna") ? "accel" : "render"));
}

const struct format *plan_format(const struct plan *plan)
{
	return streq(plan->request->print, "compose") ? &compose_format :
							plan->host.runtime->format;
}

/* Returns the published image that suits the device, and the override that it needs. */
static const char *published_image(const struct plan *plan, const char **ret_override)
{
	const char *usual = profile_setting(plan->profile, plan_backend(plan), "image");
	const struct site site = { plan->host.census, plan->device, plan->profile };

	*ret_override = NULL;
	if (!usual || !plan->device || !plan->host.runtime->containers || plan->request->image)
		return usual;
	return either(image_for_site(&site, plan->backend, ret_override), usual);
}

bool plan_has_published_image(const struct plan *plan)
{
	const char *unused;

	return published_image(plan, &unused);
}

const char *plan_image(const struct plan *plan)
{
	const char *unused;

	return either(either(plan->request->image, published_image(plan, &unused)),
		      text("localhost/%s:latest", plan_engine(plan)));
}

struct setting planned(const char *value)
{
	value = pool_string(value);
	return (struct setting){ value, value, { .text = value } };
}

static struct setting *new_planned(const char *value)
{
	struct setting setting = planned(value);

	return pool_copy(&setting, sizeof(setting));
}

struct identity plan_identity(const struct plan *plan)
{
	struct container container = { 0 };

	planner_add_identity(&(struct planner){ plan, .container = &container });
	return identity_of(&container, plan->profile, &plan->host);
}

static struct mount *add_volume(struct planner *p, const char *source, const char *target,
				const char *options)
{
	const struct runtime *runtime = p->plan->host.runtime;

	if ((contains(source, ":") || contains(target, ":")) && !p->container->format->long_mounts)
		p->problem = text("cannot mount \"%s\": %s would cut the path at its colon",
				  contains(source, ":") ? source : target, runtime->title);
	source = pool_string(source);
	return container_add_parts(
		p->container, "volume", planned(text("%s:%s:%s", source, target, options)),
		(struct mount){ source, target, options, startswith(source, "/") ? source : NULL });
}

static struct mount *add_read_only(struct planner *p, const char *source, const char *target)
{
	const char *selinux = j_str(p->plan->host.census, "host.selinux.mode");

	return add_volume(p, source, plan_path(p->plan, target),
			  in_words("enforcing permissive", selinux) ? "ro,z" : "ro");
}

static struct mount *add_own_volume(struct planner *p, const char *name, const char *target)
{
	struct mount *mount = container_add_volume(
		p->container, planned(text("%s-%s:%s", p->plan->unit, name, target)));

	mount->own_volume = true;
	return mount;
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
	/* With --exec and mounts or ports of their own, the user provides the models. */
	if (plan->request->exec &&
	    (plan->request->volume || plan->request->publish || plan->request->kept))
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
		if (streq(either(mount->target, mount->source), target))
			return true;
	return false;
}

static void add_profile_volumes(struct planner *p, json_t *volumes)
{
	const char *name;
	json_t *path;

	json_object_foreach(volumes, name, path)
		if (!is_mounted(p->container, j_str(path, "")))
			add_own_volume(p, name, j_str(path, ""));
}

static void add_mounts(struct planner *p)
{
	const struct plan *plan = p->plan;
	json_auto_t *config = plan_config(plan);

	add_models(p);
	J_FOREACH_STR(volume, plan->request->volume)
		container_add_volume(p->container, planned(volume));
	add_profile_volumes(p, j_get(plan->profile, "volumes"));
	/* Also with --exec, since a migrated command line may still use these directories. */
	if (!plan->host.runtime->containers)
		add_profile_volumes(p, j_get(plan->profile, "without_container.volumes"));
	if (j_get(plan->profile, "shared_memory") && plan->host.runtime->containers &&
	    !p->container->shared_memory.value)
		p->container->shared_memory = planned(
			text("%lldm",
			     (long long)(parse_size(j_str(plan->profile, "shared_memory")) / MIB)));
	if (config)
		add_read_only(p, text("%s.json", plan->unit), CONFIG_PATH)->beside_file = true;
}

void planner_add_variable(struct planner *p, const char *name, const char *value)
{
	if (value && !kept_has_variable(p->plan->request, name))
		container_add_variable(p->container, planned(text("%s=%s", name, value)))
			->for_backend = true;
}

static void add_profile_variables(struct planner *p, json_t *variables)
{
	const char *name;
	json_t *value;

	json_object_foreach(variables, name, value)
		planner_add_variable(p, name, placeholders_fill(j_str(value, ""), p->placeholders));
}

static void add_xrt(struct planner *p, const json_t *xrt)
{
	bool mounted = p->plan->host.runtime->containers;
	const char *prefix = j_str(xrt, "prefix"), *home = mounted ? XRT_HOME : prefix;

	p->container->memlock = true;
	if (!prefix)
		return;
	if (mounted)
		add_volume(p, prefix, home, "ro")->for_backend = true;
	planner_add_variable(p, "XILINX_XRT", home);
	planner_add_variable(
		p, "LD_LIBRARY_PATH",
		text("%s%s", home, either(startswith(j_str(xrt, "library_dir"), prefix), "/lib")));
}

/*
 * Without a fast find mode and a persistent cache, MIOpen searches for kernels for each new text
 * length, and again after each restart.
 */
static void add_rocm(struct planner *p)
{
	const struct plan *plan = p->plan;
	bool contained = plan->host.runtime->containers;
	const char *home = contained ? MIOPEN_HOME : text("/var/cache/%s", plan->unit), *override;

	published_image(plan, &override);
	planner_add_variable(p, GFX_OVERRIDE, override);
	if (!j_is(plan->profile, "framework", "torch"))
		return;
	if (contained)
		add_own_volume(p, "miopen", home)->for_backend = true;
	planner_add_variable(p, "MIOPEN_FIND_MODE", "2");
	planner_add_variable(p, "MIOPEN_USER_DB_PATH", text("%s/miopen", home));
	planner_add_variable(p, "MIOPEN_CUSTOM_CACHE_DIR", text("%s/miopen", home));
}

/*
 * Rootless Podman copies the host's addresses into the container, although other machines can reach
 * the container only through its published ports.
 */
static bool is_rootless_on_loopback(const struct plan *plan)
{
	const struct request *request = plan->request;

	return plan->host.runtime->containers && !plan->host.runtime->daemon && plan->host.user &&
	       !request->network && !request->publish && !request->kept &&
	       in_globs("127.*,::1", either(request->listen, DEFAULT_LISTEN));
}

/* True if a mount of the user's provides this directory, or one above it. */
static bool has_users_mount(const struct container *container, const char *directory)
{
	FOREACH_ITEM(mount, container->mounts)
		if (!mount->own_volume && mount->target &&
		    startswith(text("%s/", directory), text("%s/", mount->target)))
			return true;
	return false;
}

/*
 * Returns the profile's "model_download" object, or NULL if the user manages the models, with a
 * command line or a model directory of their own.
 */
static const json_t *model_download(const struct planner *p)
{
	const struct plan *plan = p->plan;
	const struct request *request = plan->request;
	const json_t *download = j_get(plan->profile, "model_download");
	const char *target = json_string_value(
		json_object_get(j_get(plan->profile, "volumes"), j_show(download, "volume")));
	/* The mounts of --volume may not have been added to the container yet. */
	struct container given = { .runtime = plan->host.runtime, .format = plan_format(plan) };

	if (!target || request->exec || (request->entrypoint && plan->host.runtime->containers))
		return NULL;
	J_FOREACH_STR(volume, request->volume)
		container_add_volume(&given, planned(volume));
	return has_users_mount(&given, target) || has_users_mount(p->container, target) ? NULL :
											  download;
}

static void add_environment(struct planner *p)
{
	const struct plan *plan = p->plan;

	/*
	 * Unlike the variables that select a device, VK_LOADER_DRIVERS_SELECT has no fallback, and
	 * hides software drivers. Loaders before 1.3.234 ignore it. That is harmless, because the
	 * gate runs first and only one device node is passed.
	 */
	if (plan_uses(plan, "vulkan"))
		planner_add_variable(p, "VK_LOADER_DRIVERS_SELECT",
				     driver_of(plan->device)->manifests);
	if (plan_uses(plan, "xdna"))
		add_xrt(p, j_get(plan->host.census, "xrt"));
	if (plan_uses(plan, "hip"))
		add_rocm(p);
	add_profile_variables(p, j_get(plan->profile, "env"));
	add_profile_variables(p, j_get(model_download(p), "env"));
	add_profile_variables(p, j_get(no_container_settings(plan), "env"));
	if (is_rootless_on_loopback(plan))
		add_profile_variables(p, j_get(plan->profile, "loopback_env"));
	add_profile_variables(p, j_get(profile_backend(plan->profile, plan_backend(plan)), "env"));
	J_FOREACH_STR(assignment, plan->request->env) {
		struct variable *variable =
			container_add_variable(p->container, planned(assignment));

		variable->private = j_has(plan->request->private_env, variable->name);
	}
}

/* Without a container, translates a path in a volume or under /models to its path on the host. */
static const char *on_the_host(const struct planner *p, const char *word)
{
	const char *folder = text("%s/", word);

	if (p->plan->host.runtime->containers)
		return word;
	FOREACH_ITEM(mount, p->container->mounts)
		if (!mount->host_path && !mount->beside_file && mount->target &&
		    startswith(folder, text("%s/", mount->target)))
			return text(STATE_DIRECTORY "%s%s", mount->source,
				    startswith(word, mount->target));
	return startswith(folder, MODEL_DIRECTORY) ? plan_path(p->plan, word) : word;
}

static void add_words(struct planner *p, const json_t *words)
{
	const struct command_line line = command_line_guess(words);

	J_FOREACH_STR(word, words) {
		const struct argument argument = *line.arguments.items[J_INDEX(word)];
		const char *reference = p->plan->request->exec ?
						request_reference(p->plan->request, argument) :
						NULL;
		struct setting *setting = new_planned(reference ? word : on_the_host(p, word));

		setting->reference = reference;
		if (reference)
			setting->origin.text = setting->written =
				text("%s${%s}", argument.prefix, reference);
		LIST_APPEND(p->container->command, setting);
	}
}

/* Each group of words, such as an option and its value, is added completely or not at all. */
static void add_arguments(struct planner *p, const json_t *groups)
{
	J_FOREACH(group, groups) {
		json_auto_t *words = json_array();

		J_FOREACH_STR(word, group)
			j_add_str(words, placeholders_fill(word, p->placeholders));
		if (json_array_size(words) == json_array_size(group) &&
		    profile_gives_option(p->plan->profile, plan_backend(p->plan),
					 p->plan->request->program_options, j_at(group, 0)))
			add_words(p, words);
	}
}

static const json_t *profile_arguments(const struct planner *p)
{
	const struct plan *plan = p->plan;
	const json_t *replacement = plan->host.runtime->containers ?
					    j_get(model_download(p), "args") :
					    no_container_arguments(plan);

	return replacement ?: j_get(plan->profile, "args");
}

static void add_command(struct planner *p)
{
	const struct plan *plan = p->plan;
	const char *entrypoint = no_container_program(plan),
		   *directory = no_container_directory(plan);

	if (plan->request->exec) {
		json_auto_t *words = shell_split(plan->request->exec);

		if (!entrypoint && !plan->host.runtime->containers) {
			entrypoint = pool_string(j_at(words, 0));
			json_array_remove(words, 0);
		}
		add_words(p, words);
	} else {
		if (plan->host.runtime->containers)
			entrypoint = either(entrypoint, j_str(plan->profile, "entrypoint"));
		add_arguments(p, profile_arguments(p));
		add_arguments(p, j_get(profile_backend(plan->profile, plan_backend(plan)), "args"));
	}
	add_words(p, plan->request->arg);
	if (plan->host.runtime->containers)
		p->container->image = planned(plan_image(plan));
	p->container->entrypoint = planned(entrypoint);
	if (directory)
		LIST_APPEND(p->container->options, POOL_NEW(struct run_setting, .option = "workdir",
							    .setting = planned(directory)));
}

static void add_network(struct planner *p)
{
	const struct plan *plan = p->plan;
	const char *address = either(plan->request->listen, DEFAULT_LISTEN);

	p->container->network = planned(plan->request->network);
	if (in_globs("host,none,container:*", plan->request->network))
		return;
	J_FOREACH_STR(port, plan->request->publish)
		container_add_port(p->container, planned(port));
	if (plan->request->publish)
		return;
	LIST_APPEND(p->container->ports,
		    POOL_NEW(struct port, contains(address, ":") ? text("[%s]", address) : address,
			     .host_port = plan_host_port(plan),
			     .last_host_port = plan_host_port(plan),
			     .container_port = plan_engine_port(plan)));
}

/* Returns the first device path or CDI name that the container is given, ignoring wildcards. */
static const char *passed_name(const struct container *container)
{
	FOREACH_ITEM(mapping, container->devices)
		if (streq(mapping->option, "device") && !endswith(mapping->source, "*"))
			return mapping->source;
	return NULL;
}

/*
 * The gate refers to no profile or model file, so that only the state of the host can block a
 * start.
 */
static void add_gate(struct planner *p)
{
	const struct plan *plan = p->plan;
	const struct runtime *runtime = plan->host.runtime;
	const char *engine = either(plan->request->engine, DEFAULT_ENGINE);
	const char *installed = j_str(plan->host.census, "host.tool_path");
	bool known = profile_is_compiled_in(engine, plan_backend(plan)) &&
		     profile_backend(plan->profile, plan_backend(plan));

	p->container->gate = POOL_NEW(
		struct gate,
		.program = either(either(plan->request->self_path, installed), DEFAULT_SELF_PATH),
		.engine = known ? engine : "generic", .backend = plan_backend(plan),
		.device = device_id(plan->device), .passes = passed_name(p->container),
		.access = plan->device ? plan->access : NULL, .need = exact_size(plan->need.bytes),
		.unit = plan->unit,
		.runtime = runtime->format == &quadlet_format ? NULL : runtime->name,
		.user = runtime->containers ? NULL : plan->host.user, .rootful = !plan->host.user);
	p->container->waits_for_device = true;
}

/* Docker wants a name of at least two characters, which starts with a letter or a digit. */
static const char *instance_name(const struct plan *plan)
{
	if (plan_format(plan) == &quadlet_format)
		return text(QUADLET_NAME_PREFIX "%s", plan->unit);
	return plan->host.runtime->daemon && in_globs("?,_*", plan->unit) ?
		       text("tts-%s", plan->unit) :
		       plan->unit;
}

struct container *plan_container(const struct plan *plan, const char **ret_problem)
{
	const struct runtime *runtime = plan->host.runtime;
	json_auto_t *placeholders = placeholder_values(plan);
	struct planner p = {
		plan,
		placeholders,
		POOL_NEW(struct container, .format = plan_format(plan), .runtime = runtime,
			 .name = plan->unit, .instance = planned(instance_name(plan)),
			 .through_api = runtime->daemon, .unconfined = !runtime->containers,
			 .service = text("%s.service", plan->unit),
			 .description = text("Text-to-speech engine (%s on %s)", plan_engine(plan),
					     plan->backend->title),
			 .engine_label = planned(plan_engine(plan)),
			 .wanted_by =
				 planned(host_has_user_manager(&plan->host) ? "default.target" :
									      "multi-user.target")),
	};

	planner_add_devices(&p);
	planner_add_identity(&p);
	kept_apply(plan->request, p.container);
	add_environment(&p);
	add_mounts(&p);
	FOREACH_ITEM(variable, p.container->variables)
		if (variable->for_backend)
			variable->value = on_the_host(&p, variable->value);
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
		j_set(j_object(links, text("%s%s", plan_link(plan),
					   container->through_api ? NODE_COPY_SUFFIX : "")),
		      "node", json_array_get(plan->nodes, 0));
	return binding_resolve(&plan->host, container,
			       &(struct intent){ plan->profile, plan->backend, plan->device },
			       (struct surroundings){ links, j_get(plan->observations,
								   SURROUNDINGS_OBSERVATION) });
}
