#include "probes/live/store.h"

#include "lib/formats/image-reference.h"
#include "lib/pool.h"
#include "probes/live/runtime-query.h"

/* Patterns for the clients' errors when a name is not in the store. */
#define ABSENT "*no such*,*not known*,*not found*"

static const json_t *words_for(const char *kind)
{
	return pool_json(json_pack("[sss]", kind, "inspect", "--"));
}

void store_queue(const struct inspection *how, const char *kind, const char *name)
{
	if (runtime_has_storage(how))
		runtime_query_queue(how, words_for(kind), name);
}

static bool is_called(const json_t *answer, const char *kind, const char *name)
{
	const char *id = either(j_str(answer, "Id"), j_str(answer, "id"));

	/*
	 * Match a container by its exact name, because the runtime also accepts the name as a
	 * prefix of another container's id.
	 */
	if (streq(kind, "container"))
		return streq(path_name(j_str(answer, "Name")), name);
	if (j_is(answer, "Name", name) || j_is(answer, "name", name) || startswith(id, name) ||
	    startswith(startswith(id, "sha256:"), name))
		return true;
	J_FOREACH_STR(full, j_get(answer, contains(name, "@") ? "RepoDigests" : "RepoTags"))
		if (image_reference_matches(name, full))
			return true;
	return false;
}

static const char *unless_empty(const char *s)
{
	return s && *s ? s : NULL;
}

static void read_image(json_t *image, const json_t *answer)
{
	const char *port;
	json_t *unused;

	j_set_str(image, "id", j_str(answer, "Id"));
	j_set_str(image, "os", j_str(answer, "Os"));
	j_set_str(image, "architecture", j_str(answer, "Architecture"));
	j_set_str(image, "user", unless_empty(j_str(answer, "Config.User")));
	j_set_str(image, "workdir", unless_empty(j_str(answer, "Config.WorkingDir")));
	j_set(image, "entrypoint", j_get(answer, "Config.Entrypoint"));
	j_set(image, "command", j_get(answer, "Config.Cmd"));
	j_set(image, "variables", j_get(answer, "Config.Env"));
	json_object_foreach(j_get(answer, "Config.ExposedPorts"), port, unused)
		j_add_str(j_array(image, "ports"), port);
	if (j_get(answer, "GraphDriver.Data.UpperDir"))
		json_object_set_new(
			image, "layers",
			j_split(text("%s:%s", j_show(answer, "GraphDriver.Data.UpperDir"),
				     either(j_str(answer, "GraphDriver.Data.LowerDir"), "")),
				":"));
}

/* Returns a command's output as JSON. The result is cached, since one command covers many names. */
static const json_t *parsed_output(const struct child *child)
{
	static json_t *by_child;
	const char *key = text("%p", (const void *)child);

	by_child = by_child ?: pool_json(json_object());
	if (!json_object_get(by_child, key))
		json_object_set_new(by_child, key,
				    json_loads(child->out.data, 0, NULL) ?: json_null());
	return json_object_get(by_child, key);
}

json_t *store_look_up(const struct inspection *how, const char *kind, const char *name)
{
	json_t *result = pool_json(json_object());
	const char *problem = "the Docker daemon is not running";

	if (!runtime_has_storage(how) && streq(how->runtime, "podman")) {
		j_set_bool(result, "exists", streq(kind, "network") && streq(name, "podman"));
		return result;
	}

	const struct child *child =
		runtime_has_storage(how) ?
			runtime_query_wait(how, words_for(kind), name, &problem) :
			NULL;

	J_FOREACH(answer, child ? parsed_output(child) : NULL) {
		if (!is_called(answer, kind, name))
			continue;
		j_set_bool(result, "exists", true);
		if (streq(kind, "image"))
			read_image(result, answer);
		if (streq(kind, "volume") && json_object_size(j_get(answer, "Options")) == 0)
			j_set_str(result, "directory", j_str(answer, "Mountpoint"));
		if (streq(kind, "container"))
			container_read_state(j_object(result, "state"), answer);
		return result;
	}
	if (child && in_globs(ABSENT, lower_case(child->err.data)))
		j_set_bool(result, "exists", false);
	else
		j_set_str(result, "problem",
			  either(problem, "the output of \"inspect\" does not list it"));
	return result;
}
