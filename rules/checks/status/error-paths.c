/*
 * Explains log errors about files and directories: missing, read-only, full or permission denied.
 */
#include "lib/number.h"
#include "lib/quote.h"
#include "rules/checks/files/file-advice.h"
#include "rules/checks/status/error.h"
#include "rules/container/files.h"

static const char *path_of(const struct service *service)
{
	return either(j_str(service->clues, "file.path"), either(service->error.subject, "a path"));
}

/* Returns the environment variable whose value is `path` or one of its ancestors, or NULL. */
static const struct variable *variable_leading_to(const struct service *service, const char *path)
{
	if (!service->binding)
		return NULL;
	FOREACH_ITEM(variable, service->binding->container->variables)
		if (startswith(variable->value, "/") && variable->value[1] &&
		    startswith(text("%s/", path), text("%s/", variable->value)))
			return variable;
	return NULL;
}

/*
 * Returns the probe result for the path whose disk is full. The error often names no path; in that
 * case, picks the service's path with the least free space, if that is under 1 GiB.
 */
static const json_t *fullest_path(const struct service *service)
{
	const json_t *fullest = j_get(service->clues, "file");
	const char *path;
	json_t *found;

	if (service->error.subject || !service->binding)
		return fullest;
	json_object_foreach(j_get(service->binding->surroundings.seen, "inside"), path, found)
		if (j_get(found, "free_bytes") && j_int(found, "free_bytes") < GIB &&
		    (!fullest || j_int(found, "free_bytes") < j_int(fullest, "free_bytes")))
			fullest = found;
	return fullest;
}

void explain_full(const struct service *service, struct findings *out)
{
	const json_t *place = fullest_path(service);

	if (j_get(place, "free_bytes"))
		fix_command(fix(found_error(service, out,
					    "the disk that holds %s is too full, with only %s free",
					    entry_label(j_get(place, "last")),
					    format_size(j_int(place, "free_bytes"))),
				"", "free some space there, or mount a larger disk"),
			    "df -h %s", shell_quote(j_show(place, "last.file")));
	else
		fix(found_error(service, out, "a disk that the engine writes to is full"), "",
		    "free some space; outside its mounts, a container writes to the runtime's storage");
}

void explain_read_only(const struct service *service, struct findings *out)
{
	fix_read_only(found_error(service, out, "the engine writes to %s, which is read-only",
				  path_of(service)),
		      service->binding, path_of(service));
}

void explain_temporary(const struct service *service, struct findings *out)
{
	if (j_int(service->clues, "file.free_bytes") == 0)
		explain_full(service, out);
	else
		fix_read_only(
			found_error(service, out, "the engine has no writable temporary directory"),
			service->binding, "/tmp");
}

void explain_denied(const struct service *service, struct findings *out)
{
	const struct binding *binding = service->binding;
	const json_t *found = j_get(service->clues, "file");
	/* The error does not name the operation. If reading is allowed, a write was denied. */
	const char *wanted = found && blocking_entry(binding, found, "r") ? "r" : "rw";
	const json_t *blocking = found ? blocking_entry(binding, found, wanted) : NULL;

	if (blocking)
		fix_file_access(found_error(service, out, "%s may not %s %s, since %s %s",
					    engine_user_label(binding),
					    wanted[1] ? "write" : "read", path_of(service),
					    entry_label(blocking), describe_ownership(blocking)),
				binding, blocking, wanted);
	else
		fix(found_error(service, out, "the engine's user has no permission to access %s",
				path_of(service)),
		    "",
		    "chown that path to the user that the engine runs as; under SELinux, a mount also needs the z option");
}

void explain_directory(const struct service *service, struct findings *out)
{
	const json_t *found = j_get(service->clues, "file");
	json_t *finding = found_error(service, out, "%s is a directory, but should be a file",
				      found ? entry_label(j_get(found, "last")) : path_of(service));

	if (j_true(found, "empty"))
		fix_on_entry(
			finding, service->binding, j_get(found, "last"),
			"remove it, and put the file there; Docker makes such a directory when it mounts a file that is missing",
			"rmdir");
	else
		fix(finding, "", "put the file there, or correct the path");
}

static void explain_broken_link(const struct service *service, struct findings *out,
				const json_t *link)
{
	fix(found_error(service, out,
			"%s is a symlink to %s, which does not exist where the engine runs",
			j_show(link, "path"), j_show(link, "target")),
	    "", "replace the link with a copy of the file, or mount its target at the same path");
}

void explain_missing(const struct service *service, struct findings *out)
{
	const char *path = path_of(service);
	const json_t *found = j_get(service->clues, "file"),
		     *owner = j_get(service->clues, "owner");
	const json_t *last = j_get(found, "last");
	const struct variable *variable = variable_leading_to(service, path);
	bool has_directory = j_is(last, "path", path_parent(path));

	if (owner && j_false(found, "exists"))
		fix_reinstall(found_error(service, out, "%s is missing its file %s",
					  distribution_label(owner), path),
			      service, owner);
	else if (j_true(found, "covered"))
		fix(found_error(service, out, "a mount hides the image's %s", path), "",
		    "mount the directory somewhere else, or copy that file into it");
	else if (startswith(text("%s/", path), text("%s/", j_show(found, "link.path"))) &&
		 !has_directory)
		explain_broken_link(service, out, j_get(found, "link"));
	else if (variable && last && !startswith(j_str(last, "path"), variable->value))
		fix(found_error(service, out, "%s=%s names a path that does not exist",
				variable->name, variable->value),
		    "", "point %s at the real path, or remove it", variable->name);
	else if (has_directory && j_false(found, "exists"))
		fix(found_error(service, out, "the directory %s is %s: it lacks %s",
				entry_label(last), j_true(found, "empty") ? "empty" : "incomplete",
				path_name(path)),
		    "",
		    "put that file there; if the engine downloads this model, delete the model's files to make it download them again");
	else if (!contains(service->error.subject, "/") && !contains(service->error.subject, "."))
		fix(found_error(service, out, "there is no program or file %s",
				either(service->error.subject, path)),
		    "", "install it where the engine runs");
	else
		fix(found_error(service, out, "%s does not exist where the engine runs", path), "",
		    "mount it or correct the path; if a model's directory is incomplete, delete it and download the model again");
}
