/* Can the engine's user read and write where its mounts and variables lead? */
#include "lib/number.h"
#include "rules/checks/files/file-advice.h"
#include "rules/container/files.h"
#include "rules/judge.h"
#include "rules/user-files.h"

#define FREE_BYTES_MIN (64 * MIB)

static const json_t *inside(const struct binding *binding, const char *path)
{
	return json_object_get(j_get(binding->surroundings.seen, "inside"), either(path, ""));
}

/* What the engine does with a path is not known for sure, so these are warnings. */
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
	else if (writes && j_get(place, "free_bytes") &&
		 j_int(place, "free_bytes") < FREE_BYTES_MIN)
		fix(leaves_open(warn(out, "the disk of %s has only %s free", what,
				     format_size(j_int(place, "free_bytes")))),
		    "", "free some space on the file system of %s", j_show(place, "last.file"));
}

static void judge_mount(const struct binding *binding, struct findings *out,
			const struct mount *mount)
{
	const json_t *place = inside(binding, mount->target);
	/* An empty folder is there to be filled. One with files in it may only be read. */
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

	/* A service's manager makes its directories when it starts it. */
	if (!place || (absent && use == PATH_WRITTEN && !binding->host->runtime->containers))
		return;
	at_origin(out, &variable->origin);
	if (absent && use == PATH_READ)
		fix(leaves_open(warn(out, "%s leads nowhere: the path ends at %s", what,
				     entry_label(j_get(place, "last")))),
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

const struct rule path_rules[] = {
	{ "unit.paths", &question_data, RULE_CONTAINER, { .binding = judge_paths } },
	{},
};
