#include "src/services/inspect-files.h"

#include "lib/formats/unit.h"
#include "lib/quote.h"
#include "rules/container/files.h"
#include "rules/container/local-image.h"

#define SHELLS "sh bash dash ash"
#define WRAPPERS "tini dumb-init catatonit"
#define STEPS_MAX 4

struct survey {
	json_t *seen;
	const struct container *container; /* Includes the environment variables of the image. */
	struct view view;
};

static void add_mount(json_t *mounts, const char *target, const char *path)
{
	json_t *entry = j_add_object(mounts);

	j_set_str(entry, "target",
		  text("%.*s", (int)strlen(target) - endswith(target, "/"), target));
	j_set_str(entry, "path", path);
}

struct view inspect_view(const json_t *seen, const struct container *container,
			 const struct host *host)
{
	json_t *mounts = pool_json(json_array());

	FOREACH_ITEM(mount, container->mounts) {
		const json_t *volume = json_object_get(j_get(seen, "volumes"),
						       either(volume_name(container, mount), ""));

		if (either(mount->target, mount->source))
			add_mount(mounts, either(mount->target, mount->source),
				  either(mount->host_path, j_str(volume, "directory")));
	}
	FOREACH_ITEM(given, container->options)
		if (streq(given->option, "tmpfs") && given->setting.value)
			add_mount(mounts,
				  text("%.*s", (int)strcspn(given->setting.value, ":"),
				       given->setting.value),
				  NULL);
	/*
	 * Ignore the image's layers if an unparsed setting or an unresolved variable could mount
	 * something over them.
	 */
	return (struct view){ container->runtime->containers || !has_known_files(container),
			      has_known_files(container) ? j_get(seen, "image.layers") : NULL,
			      mounts, host->user };
}

const char *inspect_absolute(const json_t *seen, const struct container *container,
			     const char *path)
{
	const struct setting *given = container_option(container, "workdir");
	const char *directory =
		!container->runtime->containers ?
			unit_value(container->source.document, "Service", "WorkingDirectory") :
		given			     ? given->value :
		j_true(seen, "image.exists") ? either(j_str(seen, "image.workdir"), "/") :
					       NULL;

	if (!path || *path == '/')
		return path;
	if (!startswith(directory, "/") || contains(directory, "%"))
		return NULL;
	return text("%s%s%s", directory, endswith(directory, "/") ? "" : "/",
		    either(startswith(path, "./"), path));
}

static json_t *find_program(const struct survey *s, const char *name)
{
	const struct variable *path = container_variable(s->container, "PATH");
	json_auto_t *places = j_split(path ? path->value : DEFAULT_PATH, ":");
	json_t *found = NULL;

	if (contains(name, "/"))
		return view_look_up(&s->view, inspect_absolute(s->seen, s->container, name));
	J_FOREACH_STR(place, places) {
		found = view_look_up(&s->view, text("%s/%s", place, name));
		if (!j_false(found, "exists") || j_true(found, "covered"))
			break;
	}
	return found;
}

static void add_step(const struct survey *s, const char *name, const char *how)
{
	json_t *step = j_add_object(j_array(s->seen, "command"));
	json_t *file =
		streq(how, "read") ?
			view_look_up(&s->view, inspect_absolute(s->seen, s->container, name)) :
			find_program(s, name);
	json_auto_t *words = j_split(startswith(j_str(file, "first_line"), "#!"), " \t\r");
	const char *interpreter = j_at(words, streq(j_at(words, 0), "/usr/bin/env"));

	j_set_str(step, "name", name);
	j_set_str(step, "how", how);
	j_set(step, "file", file);
	if (interpreter && *interpreter != '-' && !contains(interpreter, "=")) {
		j_set_str(step, "interpreter_name", interpreter);
		j_set(step, "interpreter", find_program(s, interpreter));
		j_set(step, "interpreter_in_path", find_program(s, path_name(interpreter)));
	}
}

/*
 * Returns the words of a "sh -c" script if it is a single command whose program is given as a path.
 * Returns NULL otherwise.
 */
static const json_t *simple_command(const char *script)
{
	json_t *words =
		script && !strpbrk(script, ";|&`\n") ? pool_json(shell_split(script)) : NULL;

	if (streq(j_at(words, 0), "exec"))
		json_array_remove(words, 0);
	return contains(j_at(words, 0), "/") && made_of(j_at(words, 0), "/._-") ? words : NULL;
}

static void follow(const struct survey *s, const json_t *words, size_t first, const char *how)
{
	const char *program = j_at(words, first), *operand = j_at(words, first + 1);

	if (!program || *program == '[' || j_count(s->seen, "command") >= STEPS_MAX)
		return;
	add_step(s, program, how);
	if (in_words(WRAPPERS, path_name(program)) && streq(operand, "--"))
		follow(s, words, first + 2, "shell");
	else if (in_words(SHELLS, path_name(program)) && in_globs("-c,-[eux]c", operand))
		follow(s, simple_command(j_at(words, first + 2)), 0, "shell");
	else if ((in_words(SHELLS, path_name(program)) ||
		  in_globs("python*", path_name(program))) &&
		 made_of(operand, "/._-") && *operand != '-' &&
		 (contains(operand, "/") || contains(operand, ".")))
		add_step(s, operand, "read");
}

static void look_at(const struct survey *s, const char *path)
{
	json_t *found = view_look_up(&s->view, path);

	if (found)
		j_set(j_object(s->seen, "inside"), path, found);
}

void inspect_files(json_t *seen, const struct container *container, const struct host *host)
{
	const json_t *image = j_get(seen, "image");
	const struct survey s = { seen, container_with_image(container, image, host),
				  inspect_view(seen, container, host) };

	if (!seen || container->incomplete)
		return;
	json_array_clear(j_array(seen, "command"));
	follow(&s, container_argv(container, image), 0, "exec");
	FOREACH_ITEM(mount, container->mounts)
		look_at(&s, mount->target);
	FOREACH_ITEM(variable, container->variables)
		if (path_variable_use(variable->name) != PATH_UNUSED)
			look_at(&s, variable->value);
}
