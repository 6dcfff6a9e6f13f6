/* Checks that the image has the program, user, groups and paths that the container needs. */
#include "lib/number.h"
#include "lib/pattern.h"
#include "rules/checks/container/start.h"
#include "rules/container/local-image.h"

/* Rootless Podman usually has no subordinate ids above this one. */
#define ID_MAX 65535

static void examine_program(struct obstacles *obstacles, const struct container *container,
			    const json_t *image)
{
	const char *program = container_first_program(container, image);
	const json_t *found = j_get(image, "program");
	bool own = program == j_at(j_get(image, "entrypoint"), 0) ||
		   program == j_at(j_get(image, "command"), 0);
	struct origin origin = container->entrypoint.written ? container->entrypoint.origin :
							       container->image.origin;
	/*
	 * With --init, the container starts even if the program is missing, and the init process
	 * fails afterwards.
	 */
	bool is_first = !container_option(container, "init");

	if (!program)
		add_refusal(obstacles, origin,
			    "neither the image nor the definition names a program to start",
			    "give it a command");
	else if (is_first && j_false(found, "exists"))
		add_refusal(obstacles, origin, text("the image has no program %s", program),
			    "correct the entry point or the command");
	else if (is_first && j_false(found, "executable"))
		add_refusal(obstacles, origin,
			    text("%s in the image is not an executable file", program),
			    "correct the entry point, or make the file executable");
	else if (!j_true(found, "executable") &&
		 (!own || container_mount_at(container, program) || j_get(image, "users")))
		add_doubt(obstacles, origin,
			  text("whether the container has the program %s is unknown", program));
}

/* Checks that the image has a user or group. `kind` is "user" or "group". */
static void examine_name(struct obstacles *obstacles, const json_t *image, const char *kind,
			 const char *name, struct origin origin)
{
	const json_t *known = json_object_get(image, text("%ss", kind));
	int64_t id = parse_number(name, 10);

	if ((id >= 0 && id <= ID_MAX) || j_has(known, name))
		return;
	if (known && matches_pattern("[a-zA-Z_][a-zA-Z0-9_.-]*", name) && !streq(name, "root"))
		add_refusal(obstacles, origin, text("the image has no %s %s", kind, name),
			    text("give the %s as a numeric id", kind));
	else
		add_doubt(obstacles, origin,
			  text("whether the image has the %s %s is unknown", kind,
			       either(name, "that is named")));
}

static void examine_accounts(struct obstacles *obstacles, const struct binding *binding,
			     const json_t *image)
{
	const struct container *container = binding->container;
	const struct setting *user = &container->user;
	char *group = text("%s", either(user->value, "")), *name = strsep(&group, ":");

	/* If /etc/passwd or /etc/group is mounted over, the image's account names do not apply. */
	if (container_mount_at(container, "/etc/passwd") ||
	    container_mount_at(container, "/etc/group"))
		image = NULL;
	if (user->written && !j_is(image, "user", user->written))
		examine_name(obstacles, image, "user", name, user->origin);
	if (group && !j_is(image, "user", user->written))
		examine_name(obstacles, image, "group", group, user->origin);
	FOREACH_ITEM(added, container->groups)
		if (!streq(added->value, KEEP_GROUPS) || binding->host->runtime->daemon ||
		    container->groups.n > 1)
			examine_name(obstacles, image, "group", added->value, added->origin);
}

static void examine_paths(struct obstacles *obstacles, const struct binding *binding,
			  const json_t *image)
{
	const struct container *container = binding->container;
	const struct setting *workdir = container_option(container, "workdir");

	FOREACH_ITEM(mount, container->mounts) {
		const json_t *inside =
			json_object_get(j_get(image, "paths"), either(mount->target, ""));
		bool is_file = j_false(binding_path(binding, mount->host_path), "directory");

		if (j_true(inside, "exists") && j_true(inside, "directory") == is_file)
			add_doubt(obstacles, mount->origin,
				  text("%s is a %s in the image, and a %s is mounted there",
				       mount->target, is_file ? "directory" : "file",
				       is_file ? "file" : "directory"));
	}
	if (!workdir || !workdir->value)
		return;

	/* Docker creates a missing working directory, and Podman does not. */
	const json_t *inside = json_object_get(j_get(image, "paths"), workdir->value);

	if (j_false(inside, "directory") ||
	    (!binding->host->runtime->daemon && !j_true(inside, "exists")))
		add_doubt(obstacles, workdir->origin,
			  text("the image may have no directory %s", workdir->value));
}

void find_obstacles_in_image(struct obstacles *obstacles, const struct binding *binding)
{
	const json_t *image = j_get(binding->surroundings.seen, "image");

	if (!j_true(image, "exists"))
		return;
	examine_program(obstacles, binding->container, image);
	examine_accounts(obstacles, binding, image);
	examine_paths(obstacles, binding, image);
}
