/*
 * Checks that the engine's user can read and write the paths in its mounts and environment
 * variables.
 */
#include "lib/number.h"
#include "lib/quote.h"
#include "rules/checks/files/file-advice.h"
#include "rules/container/commands.h"
#include "rules/container/files.h"
#include "rules/judge.h"
#include "rules/user-files.h"

#define FREE_BYTES_MIN (64 * MIB)
/* A file system with less than this is full: some never let the last few blocks be used. */
#define FULL_BELOW (4 * MIB)

static const json_t *inside(const struct binding *binding, const char *path)
{
	return json_object_get(j_get(binding->surroundings.seen, "inside"), either(path, ""));
}

/* A read-only file system, such as a SquashFS image, has no free space by design. */
static bool is_full(const json_t *place)
{
	return j_get(place, "free_bytes") && j_int(place, "free_bytes") < FULL_BELOW &&
	       !j_true(place, "read_only");
}

/*
 * Warns about a path that the engine's user cannot access, or that has little free space. These are
 * not failures, because how the engine uses the path is only a guess.
 */
static void judge_access(const struct binding *binding, struct findings *out, const char *what,
			 const json_t *place, bool writes)
{
	const char *wanted = writes ? "rw" : "r";
	const json_t *blocking = blocking_entry(binding, place, wanted);

	if (blocking)
		fix_file_access(leaves_open(warn(
					out, "%s cannot %s %s, since %s %s",
					engine_user_label(binding), writes ? "write to" : "read",
					what, entry_label(blocking), describe_ownership(blocking))),
				binding, blocking, wanted);
	else if (writes && j_get(place, "free_bytes") && !is_full(place) &&
		 j_int(place, "free_bytes") < FREE_BYTES_MIN)
		fix(leaves_open(warn(out, "the disk of %s has only %s free", what,
				     format_size(j_int(place, "free_bytes")))),
		    "", "free some space on the file system of %s", j_show(place, "last.file"));
}

static void judge_mount(const struct binding *binding, struct findings *out,
			const struct mount *mount)
{
	const json_t *place = inside(binding, mount->target);
	/*
	 * Assume that the engine writes to an empty directory or a cache, and only reads any other
	 * mount.
	 */
	bool writes = (j_true(place, "empty") || contains(mount->target, "cache")) &&
		      !is_on_read_only(binding, place);

	if (j_true(place, "exists"))
		judge_access(binding, at_origin(out, &mount->origin),
			     text("the mount at %s", mount->target), place, writes);
}

static void judge_variable(const struct binding *binding, struct findings *out,
			   const struct variable *variable)
{
	enum path_use use = path_variable_use(variable->name);
	const json_t *place = use == PATH_UNUSED ? NULL : inside(binding, variable->value);
	const char *what = text("%s=%s", variable->name, either(variable->value, ""));
	bool absent = j_false(place, "exists");

	/*
	 * Without a container, systemd creates the service's directories when it starts the
	 * service.
	 */
	if (!place || (absent && use == PATH_WRITTEN && !binding->host->runtime->containers))
		return;
	at_origin(out, &variable->origin);
	if (absent && use == PATH_READ)
		fix(leaves_open(warn(
			    out,
			    "%s names a path that does not exist; it resolves only as far as %s",
			    what, entry_label(j_get(place, "last")))),
		    "", "point %s at the real path, or remove it", variable->name);
	else if (absent && is_on_read_only(binding, place))
		fix_read_only(
			leaves_open(warn(
				out, "%s does not exist, and is on a read-only file system", what)),
			binding, text("%s/", variable->value));
	else if (absent || !container_mount_at(binding->container, variable->value) ||
		 !streq(container_mount_at(binding->container, variable->value)->target,
			variable->value))
		judge_access(binding, out, what, place,
			     use == PATH_WRITTEN && !is_on_read_only(binding, place));
}

static void judge_paths(const struct binding *binding, struct findings *out)
{
	FOREACH_ITEM(mount, binding->container->mounts)
		judge_mount(binding, out, mount);
	FOREACH_ITEM(variable, binding->container->variables)
		if (!variable->from_image &&
		    container_variable(binding->container, variable->name) == variable)
			judge_variable(binding, out, variable);
}

static void judge_disk(const struct binding *binding, struct findings *out)
{
	const json_t *store = j_get(binding->surroundings.seen, "image_space");

	if (is_full(store))
		fix_command(
			fix(fail(out,
				 "the disk of %s's image store %s is full, so pulling an image or starting a container fails with \"No space left on device\"",
				 binding->host->runtime->title, j_show(store, "directory")),
			    "", "free some space there; this shows what the runtime uses"),
			"%s system df", client_command(binding->host));
	FOREACH_ITEM(mount, binding->container->mounts) {
		const json_t *place = inside(binding, mount->target);

		if (is_full(place))
			fix_command(
				fix(fail(at_origin(out, &mount->origin),
					 "the disk of the mount at %s is full, so downloads and other writes to it fail with \"No space left on device\"",
					 mount->target),
				    "",
				    "free some space on that file system, or use a larger disk"),
				"df -h %s", shell_quote(j_show(place, "last.file")));
	}
}

const struct rule path_rules[] = {
	{ "unit.paths", &question_data, RULE_CONTAINER, { .binding = judge_paths } },
	{ "unit.disk", &question_data, RULE_CONTAINER, { .binding = judge_disk } },
	{},
};
