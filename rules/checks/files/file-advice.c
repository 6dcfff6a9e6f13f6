#include "rules/checks/files/file-advice.h"

#include "lib/number.h"
#include "lib/quote.h"
#include "rules/container/files.h"

void fix_in_engine(json_t *finding, const struct binding *binding, const char *summary,
		   const char *command)
{
	if (!binding || !binding->host->runtime->containers) {
		fix_command(
			fix(finding, "", "%s%s", summary, binding ? "" : ", where the engine runs"),
			"%s", command);
		return;
	}
	j_set_str(fix(finding, "rebuild", "%s, by adding this to its Dockerfile: RUN %s", summary,
		      command),
		  "line", text("RUN %s", command));
}

void fix_on_entry(json_t *finding, const struct binding *binding, const json_t *entry,
		  const char *summary, const char *command)
{
	if (j_true(entry, "in_image"))
		fix_in_engine(finding, binding, summary,
			      text("%s %s", command, shell_quote(j_show(entry, "path"))));
	else
		fix_command(fix(finding, "", "%s", summary), "%s %s", command,
			    shell_quote(j_show(entry, "file")));
}

const char *describe_ownership(const json_t *entry)
{
	return text("belongs to uid %s, with mode %s", j_show(entry, "uid"), j_show(entry, "mode"));
}

void fix_file_access(json_t *finding, const struct binding *binding, const json_t *entry,
		     const char *wanted)
{
	const struct container *container = binding->container;
	bool in_namespace = binding->host->user && binding->host->runtime->containers;
	int64_t uid = in_namespace ? leading_number(container->user.value) : binding->identity.uid;
	const char *rights = contains(wanted, "w") ? "rwX" : "rX";

	/* Never suggest changing the permissions of / or of a top-level directory of the host. */
	if (j_is(entry, "path", "/") ||
	    (!j_true(entry, "in_image") && streq(path_parent(j_show(entry, "file")), "/")))
		uid = UNKNOWN;
	if (uid > 0 && j_true(entry, "in_image"))
		fix_on_entry(finding, binding, entry, "make that user the owner",
			     text("chown %lld", (long long)uid));
	else if (uid > 0 && !(in_namespace && binding->host->runtime->daemon))
		fix_on_entry(finding, binding, entry, "grant that user access, and keep the owner",
			     text("%s setfacl -m u:%lld:%s",
				  in_namespace ? "podman unshare" : "sudo", (long long)uid,
				  rights));
	fix(finding, "",
	    "use a path that the engine's user may %s, or run the engine as the path's owner",
	    contains(wanted, "w") ? "write to" : "read");
}

void fix_read_only(json_t *finding, const struct binding *binding, const char *path)
{
	const struct mount *mount = binding ? container_mount_at(binding->container, path) : NULL;
	const char *directory = startswith(path, "/tmp") ? "/tmp" : path_parent(path);

	if (mount && mount_is_read_only(mount))
		fix(finding, "",
		    "remove ro from the mount at %s, or have the engine write elsewhere",
		    mount->target);
	else if (binding && !binding->host->runtime->containers)
		fix(finding, "",
		    "add ReadWritePaths=%s to the unit, or have the engine write elsewhere",
		    directory);
	else
		fix(finding, "", "mount a tmpfs or a volume at %s",
		    streq(directory, "/") ? path : directory);
}
