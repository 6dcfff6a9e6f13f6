#include "src/writers/values.h"

#include "lib/file.h"
#include "rules/container/format.h"
#include "rules/plan/build.h"
#include "rules/plan/container.h"
#include "rules/plan/no-container.h"
#include "rules/plan/placeholders.h"
#include "rules/plan/secrets.h"
#include "src/saved/record.h"
#include "src/writers/clients.h"
#include "src/writers/directory.h"
#include "src/writers/secrets.h"
#include "src/writers/udev.h"

static void check_program(const char *path)
{
	if (*path != '/' || strpbrk(path, "$\"'\\"))
		die("systemd cannot start \"%s\": it must be an absolute path with no $, quote or backslash",
		    path);
}

static void check_working_directory(const struct plan *plan)
{
	const struct request *request = plan->request;
	const char *directory = no_container_directory(plan);
	const char *file = j_str(no_container_settings(plan), "source_file");

	if (request->workdir && plan->host.runtime->containers)
		die("--workdir needs --runtime none; in a container, the image sets the working directory");
	if (!directory)
		return;
	if (*directory != '/' || strpbrk(directory, "$\"'\\"))
		die("--workdir: \"%s\" must be an absolute path with no $, quote or backslash",
		    directory);
	/* The engine may be installed later, or on another host. */
	if (file && !request->census && !request->force && path_exists(directory) &&
	    !path_exists(text("%s/%s", directory, file)))
		die("%s runs from its source tree, but %s has no %s; name the source tree with --workdir",
		    plan_engine(plan), directory, file);
}

static const struct container *writable_container(const struct plan *plan)
{
	const char *problem;
	const struct container *container = plan_container(plan, &problem);

	if (problem)
		die("%s", problem);
	check_program(container->gate->program);
	if (!plan->host.runtime->containers && container->entrypoint.value)
		check_program(container->entrypoint.value);
	check_working_directory(plan);
	return container;
}

static void add_build(json_t *values, const struct plan *plan)
{
	json_t *build = build_make(plan);

	if (!build)
		die("--base %s: packages are known for Debian, Ubuntu and Fedora; name the distribution image that it is based on",
		    plan->request->base);
	json_object_update_new(values, build);
	j_set_bool(values, "builds", j_get(plan->profile, "build"));
	j_set_str(values, "program",
		  either(path_name(j_str(plan->profile, "entrypoint")), "*server"));
}

/* Adds a tts-preflight command line for install.sh to run. `arguments` are separated by spaces. */
static void add_command(json_t *values, const char *name, const char *arguments, const char *user)
{
	json_t *words = j_split(arguments, " ");

	json_array_insert(words, 0, j_get(values, "self"));
	j_add_str(words, user ? "--user" : "--rootful");
	j_add_str(words, user);
	json_object_set_new(values, name, words);
}

static void add_commands(json_t *values, const struct plan *plan)
{
	const char *user = host_has_user_manager(&plan->host) ? plan->host.user : NULL;

	add_command(values, "verify", text("verify --unit %s", plan->unit), user);
	add_command(values, "try", text("try --unit %s", plan->unit), user);
	add_command(values, "tail", "status --log - --tail 20", user);
	add_command(
		values, "audit",
		text("audit --rule unit.name --rule unit.ports ./%s", j_str(values, "unit_file")),
		plan->host.user);
}

/* Adds the project, networks and volumes that install.sh checks before it changes anything. */
static void add_runtime_objects(json_t *values, const struct plan *plan,
				const struct container *container)
{
	const struct runtime *runtime = plan->host.runtime;
	json_t *volumes = j_array(values, "own_volumes");

	if (!j_get(values, "project"))
		j_set_null(values, "project");
	j_add_str(j_array(values, "external_networks"), j_str(values, "external_network"));
	J_FOREACH(setting, j_get(plan->request->kept, "settings"))
		if (j_is(setting, "section", "networks") && j_true(setting, "value.external") &&
		    made_of(j_str(setting, "value.name"), "_-."))
			j_add_str(j_array(values, "external_networks"),
				  j_str(setting, "value.name"));
	FOREACH_ITEM(mount, container->mounts)
		if (mount->own_volume && runtime->containers)
			j_add_str(volumes, mount->source);
}

static void add_file_names(json_t *values, const struct plan *plan)
{
	const char *config = text("%s.json", plan->unit);
	bool configured = j_get(values, "config"),
	     quadlet = plan->host.runtime->format == &quadlet_format;
	const char *unit = text("%s.%s", plan->unit, quadlet ? "container" : "service");

	j_set_str(values, "unit_file", unit);
	j_set_str(values, "quadlet_file", quadlet ? unit : NULL);
	j_set_str(values, "service_file", quadlet ? NULL : unit);
	j_set_str(values, "compose_file", plan->host.runtime->daemon ? "compose.yaml" : NULL);
	j_set_str(values, "rules_file", text("99-%s.rules", plan->unit));
	j_set_str(values, "build_file", text("%s-build.env", plan->unit));
	j_set_bool(values, "has_build_file", j_true(values, "builds") || j_get(values, "pip_args"));
	j_set_str(values, "record_file", text("%s" RECORD_SUFFIX, plan->unit));
	j_set_str(values, "config_file", configured ? config : NULL);
	j_set_str(values, "install_file", INSTALL_SCRIPT);
	j_set_str(values, "unfinished_file", UNFINISHED_FILE);
	j_add_str(j_array(values, "unit_files"), j_str(values, "unit_file"));
	j_add_str(j_array(values, "unit_files"), j_str(values, "compose_file"));
	j_add_str(j_array(values, "unit_files"), j_str(values, "config_file"));
	/*
	 * Files that an earlier deployment of this unit, with another engine or runtime, may have
	 * left.
	 */
	j_add_str(j_array(values, "obsolete_files"), configured ? NULL : config);
	j_add_str(j_array(values, "obsolete_files"),
		  quadlet || plan->host.runtime->daemon ? NULL : "compose.yaml");
}

static void add_private_file(json_t *values, const char *key, struct private_file file,
			     json_t *variables)
{
	bool needed = json_object_size(variables) > 0;

	j_set_str(values, key, needed ? file.name : NULL);
	j_set_str(j_object(values, "private_texts"), file.name,
		  needed ? private_file_text(file, variables) : NULL);
	j_add_str(j_array(values, needed ? "unit_files" : "obsolete_files"), file.name);
	j_add_str(j_array(values, "private_files"), needed ? file.name : NULL);
}

static void add_private_files(json_t *values, const struct plan *plan,
			      const struct container *container)
{
	const struct format *format = container->format;
	const json_t *kept = plan->request->kept;
	json_auto_t *references = json_object();
	const char *name;
	json_t *variable;

	FOREACH_ITEM(word, container->command)
		if (word->reference)
			j_set(references, word->reference,
			      json_object_get(plan->request->private_words, word->reference));
	/* This includes variables that the user has added to the private file. */
	json_object_foreach(plan->request->references, name, variable)
		if (!startswith(name, SECRET_WORD_PREFIX) && !json_object_get(references, name))
			j_set(references, name, j_get(variable, "value"));
	if (j_true(kept, "private"))
		j_add_str(j_array(values, "private_files"),
			  either(j_str(values, "compose_file"), j_str(values, "unit_file")));
	add_private_file(values, "secrets_file", secrets_file(format, plan->unit),
			 j_get(values, "secrets"));
	add_private_file(values, "references_file", references_file(format, plan->unit),
			 references);
	/*
	 * Compose and plain services install into the same directory, but name this file
	 * differently. Remove the other one.
	 */
	if (format != &quadlet_format)
		j_add_str(j_array(values, "obsolete_files"),
			  references_file(format == &compose_format ? &systemd_format :
								      &compose_format,
					  plan->unit)
				  .name);
}

/* Docker can forbid swap only through a memory limit, which must not clash with the user's own. */
static bool limits_swap_in_compose(const struct plan *plan)
{
	J_FOREACH(setting, j_get(plan->request->kept, "settings"))
		if (in_words("mem_limit memswap_limit", j_str(setting, "key")) ||
		    (j_is(setting, "key", "deploy") &&
		     j_get(setting, "value.resources.limits.memory")))
			return false;
	return plan->host.runtime->daemon &&
	       j_int(plan->host.census, "host.memory.swap_total_bytes") > 0;
}

/* Adds the placeholders that the user still has to fill in. */
static void add_gaps(json_t *values, const struct plan *plan, const struct container *container)
{
	j_set_null(values, "placeholders");
	FOREACH_ITEM(mount, container->mounts)
		if (startswith(mount->source, PLACEHOLDER_DIRECTORY))
			j_add_str(j_array(values, "placeholders"), mount->source);
	j_set_bool(values, "exec_missing",
		   j_true(plan->profile, "needs_exec") && !plan->request->exec);
}

json_t *template_values(const struct plan *plan)
{
	const struct container *container = writable_container(plan);
	json_t *values = container->format->values(container, &plan->host);
	json_t *config = plan_config(plan);

	j_set_str(values, "unit", plan->unit);
	j_set_str(values, "workdir", no_container_directory(plan));
	j_set_str(values, "user", plan->host.user);
	j_set_bool(values, "user_manager", host_has_user_manager(&plan->host));
	j_set_str(values, "runtime",
		  plan->host.runtime->containers ? plan->host.runtime->name : NULL);
	j_set_bool(values, "nvidia_uvm",
		   j_find(plan->nodes, "type", "nvidia-uvm") &&
			   !host_has_user_manager(&plan->host) &&
			   !j_get(plan->host.census, "host.lxc"));
	j_set_bool(values, "no_swap", limits_swap_in_compose(plan));
	j_set_str(values, "backend_title", plan->backend->title);
	j_set_str(values, "device", device_id(plan->device));
	j_set_str(values, "link", plan_link(plan));
	j_set_str(values, "self", container->gate->program);
	json_object_set_new(values, "config", config ? config : json_null());
	/*
	 * A command that a migration kept is merged in later, since the template may be unable to
	 * express it.
	 */
	if (j_find(j_get(plan->request->kept, "settings"), "option", "command")) {
		j_set_null(values, "args");
		j_set_null(values, "command");
		if (container->format == &compose_format)
			j_set_null(values, "entrypoint");
	}
	add_gaps(values, plan, container);
	clients_add_values(values, plan, container);
	add_build(values, plan);
	add_file_names(values, plan);
	add_private_files(values, plan, container);
	add_commands(values, plan);
	add_runtime_objects(values, plan, container);
	udev_add_values(values, plan, plan_link(plan), container->through_api);
	j_set_bool(values, "has_rules_file", j_count(values, "rules") > 0);
	/* A template drops a line for null, but not for an empty list. */
	if (j_count(values, "join") == 0)
		j_set_null(values, "join");
	return values;
}
