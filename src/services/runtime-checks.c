#include "src/services/runtime-checks.h"

#include "lib/secret.h"
#include "probes/account-files.h"
#include "probes/files/engine-options.h"
#include "probes/files/layers.h"
#include "probes/live/definition-check.h"
#include "probes/live/store-space.h"
#include "probes/live/store.h"
#include "rules/container/compose/compose.h"
#include "rules/container/files.h"
#include "rules/container/local-image.h"
#include "rules/container/run-options.h"
#include "src/census-source.h"
#include "src/services/inspect-files.h"

/*
 * Run options whose values may be secret. They are replaced by a placeholder when the runtime is
 * queried, because any account can read the command line of a child process.
 */
#define PRIVATE_OPTIONS \
	"annotation creds decryption-key entrypoint env health-cmd health-startup-cmd label log-opt"

static bool may_ask(const struct container *container, const struct host *host,
		    const struct request *request)
{
	return !request->census && host->runtime->containers && !container->source.state &&
	       !j_has(request->skip, host->runtime->name) && find_in_path(host->runtime->name);
}

struct inspection inspection_for(const struct host *host, const struct request *request)
{
	const char *caller = request->user ?: host_probe_options(request).user;

	return (struct inspection){ host->runtime->name,
				    host->runtime->daemon ? caller : host->user,
				    given_or(request->timeout, PROBE_TIMEOUT) };
}

/* Returns a pooled array of the run options that the user wrote, each as one --name=value word. */
static json_t *typed_options(const struct container *container)
{
	json_t *words = pool_json(json_array());

	FOREACH_ITEM(given, container->options) {
		const char *name = text("%s%s", given->option[0] && !given->option[1] ? "-" : "--",
					given->option);
		const char *value = given->setting.value;

		if (!given->typed || !value)
			continue;
		if (*value && (in_words(PRIVATE_OPTIONS, given->option) || secret_is_within(value)))
			value = "NAME=VALUE";
		j_add_once(words, *value || !run_option_is_switch(name) ?
					  text("%s=%s", name, value) :
					  name);
	}
	return words;
}

/*
 * True if it is worth asking whether the container's name is already taken. A name that Compose or
 * Quadlet generates is looked up only if the census lists such a container.
 */
static bool may_have_namesake(const struct container *container, const struct host *host)
{
	return container->instance.value &&
	       (container->instance.written || container->gate || !container->source.document ||
		(host->runtime->daemon && host_running(host, container->instance.value)));
}

static bool uses_standalone_compose(const struct host *host)
{
	return j_false(host->census, "docker.compose_plugin") || !find_in_path("docker");
}

void queue_runtime_queries(const struct container *container, const struct host *host,
			   const struct request *request)
{
	if (!may_ask(container, host, request))
		return;

	const struct inspection how = inspection_for(host, request);

	if (container->source.project && host->runtime->daemon)
		compose_ask(container->source.project, uses_standalone_compose(host), how.timeout);
	if (j_at(typed_options(container), 0))
		run_options_ask(&how, typed_options(container));
	if (container_image_name(container))
		store_queue(&how, "image", container_image_name(container));
	if (may_have_namesake(container, host))
		store_queue(&how, "container", container->instance.value);
	FOREACH_ITEM(needed, container->prerequisites)
		store_queue(&how, needed->kind, needed->name);
}

/* Reads an image's /etc/passwd or /etc/group. Returns a pooled array of arrays of fields. */
static json_t *read_accounts(const json_t *layers, const char *path)
{
	char *content = layers_read(layers, path);
	json_t *lines = pool_json(json_array());

	FOREACH_LINE(line, content) {
		json_t *fields = json_array();

		for (char *rest = line, *field; (field = strsep(&rest, ":"));)
			j_add_str(fields, printable(field));
		json_array_append_new(lines, fields);
	}
	return lines;
}

static void look_up_accounts(json_t *image)
{
	const json_t *layers = j_get(image, "layers");
	const char *user = j_str(image, "user");

	j_array(image, "users");
	j_array(image, "groups");
	J_FOREACH(fields, read_accounts(layers, "/etc/passwd")) {
		j_add_str(j_array(image, "users"), j_at(fields, 0));
		if (j_at(fields, 3) &&
		    (streq(j_at(fields, 0), user) || streq(j_at(fields, 2), user)))
			j_set_str(image, "user_ids",
				  text("%s:%s", j_at(fields, 2), j_at(fields, 3)));
	}
	J_FOREACH(fields, read_accounts(layers, "/etc/group")) {
		j_add_str(j_array(image, "groups"), j_at(fields, 0));
		if (j_has(pool_json(j_split(j_at(fields, 3), ",")), user))
			j_set_bool(image, "user_has_groups", true);
	}
}

/*
 * Searches the image for the container's program, as the OCI runtime does. The result is unknown if
 * a mount could provide the program.
 */
static void look_up_program(json_t *image, const struct container *container,
			    const struct host *host)
{
	const char *program = container_first_program(container, image);
	const struct variable *path =
		container_variable(container_with_image(container, image, host), "PATH");
	const struct setting *given = container_option(container, "workdir");
	const char *workdir = given ? given->value : either(j_str(image, "workdir"), "/");
	json_auto_t *places = contains(program, "/") ?
				      json_pack("[o]", j_string(*program == '/' ? "/" : workdir)) :
				      j_split(path ? path->value : DEFAULT_PATH, ":");
	json_t *result = NULL;

	J_FOREACH_STR(place, program && *program != '[' ? places : NULL) {
		const char *candidate = *program == '/' ? program : text("%s/%s", place, program);

		result = container_mount_at(container, candidate) ?
				 NULL :
				 layers_look_up(j_get(image, "layers"), candidate);
		if (!result || j_true(result, "executable"))
			break;
	}
	j_set(image, "program", result);
}

static void look_into_image(json_t *image, const struct container *container,
			    const struct host *host)
{
	AS_ACCOUNT(host->user);
	const json_t *layers = j_get(image, "layers");
	const struct setting *workdir = container_option(container, "workdir");

	if (!layers_look_up(layers, "/"))
		return;
	look_up_accounts(image);
	look_up_program(image, container, host);
	FOREACH_ITEM(mount, container->mounts)
		if (mount->target)
			j_set(j_object(image, "paths"), printable(mount->target),
			      layers_look_up(layers, mount->target));
	if (workdir && workdir->value)
		j_set(j_object(image, "paths"), printable(workdir->value),
		      layers_look_up(layers, workdir->value));
}

static void look_up_volumes(json_t *seen, const struct container *container,
			    const struct inspection *how)
{
	FOREACH_ITEM(mount, container->mounts)
		if (volume_name(container, mount))
			store_queue(how, "volume", volume_name(container, mount));
	FOREACH_ITEM(mount, container->mounts)
		if (volume_name(container, mount))
			j_set(j_object(seen, "volumes"), volume_name(container, mount),
			      store_look_up(how, "volume", volume_name(container, mount)));
}

void ask_storage(json_t *seen, const struct container *container, const struct host *host,
		 const struct request *request)
{
	const struct inspection how = inspection_for(host, request);

	if (!host->runtime->containers || request->census)
		return;
	if (!j_get(seen, "image") && container_image_name(container))
		j_set(seen, "image", store_look_up(&how, "image", container_image_name(container)));
	look_up_volumes(seen, container, &how);
}

json_t *ask_program_options(const struct container *container, const struct host *host,
			    const struct request *request, const json_t *words)
{
	const char *program = container->entrypoint.value;

	if (request->census || !startswith(program, "/"))
		return NULL;
	if (!host->runtime->containers)
		return binary_find_words(program, words);
	if (!may_ask(container, host, request) || !host_runtime_version(host) ||
	    container_mount_at(container, program))
		return NULL;

	const struct inspection how = inspection_for(host, request);
	const json_t *image = store_look_up(&how, "image", container_image_name(container));
	AS_ACCOUNT(host->user);

	return binary_find_words(j_str(layers_look_up(j_get(image, "layers"), program), "file"),
				 words);
}

void query_name_conflict(json_t *seen, const struct container *container, const struct host *host,
			 const struct request *request)
{
	if (!may_ask(container, host, request) || !may_have_namesake(container, host) ||
	    !host_runtime_version(host))
		return;

	const struct inspection how = inspection_for(host, request);

	j_set(seen, "namesake",
	      j_get(store_look_up(&how, "container", container->instance.value), "state"));
}

static void ask_runtime(json_t *seen, const struct container *container, const struct host *host,
			const struct request *request)
{
	const struct inspection how = inspection_for(host, request);

	if (container->source.project && composer_of(host).docker && composer_of(host).version)
		j_set(seen, "verdict",
		      compose_verdict(container->source.project, uses_standalone_compose(host),
				      how.timeout));
	if (j_at(typed_options(container), 0))
		j_set(seen, "verdict", run_options_verdict(&how, typed_options(container)));
	if (container_image_name(container)) {
		j_set(seen, "image", store_look_up(&how, "image", container_image_name(container)));
		look_into_image(j_get(seen, "image"), container, host);
	}
	j_set(seen, "image_space", store_space(&how, host->census));
	query_name_conflict(seen, container, host, request);
	/*
	 * Root can write to any volume, so look up volumes only if the container has another user.
	 */
	if (!in_globs("0,0:*,root,root:*",
		      either(container->user.value, either(j_str(seen, "image.user"), "0"))))
		look_up_volumes(seen, container, &how);
	FOREACH_ITEM(needed, container->prerequisites)
		json_array_append(j_array(seen, "prerequisites"),
				  store_look_up(&how, needed->kind, needed->name));
}

void ask_programs(json_t *seen, const struct container *container, const struct host *host,
		  const struct request *request)
{
	if (seen && may_ask(container, host, request))
		ask_runtime(seen, container, host, request);
	inspect_files(seen, container, host);
}
