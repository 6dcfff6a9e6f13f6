/*
 * Checks that every file mounted into the container exists, and that the runtime accepts the mount.
 */
#include "lib/formats/unit.h"
#include "lib/quote.h"
#include "rules/container/binding.h"
#include "rules/container/format.h"
#include "rules/fixes/changes.h"
#include "rules/judge.h"
#include "rules/plan/container.h"
#include "rules/user-files.h"

#define VOLUME_OPTIONS                                                                                       \
	"r[ow],[zZOU],exec,noexec,dev,nodev,suid,nosuid,private,rprivate,shared,rshared,slave,"              \
	"rslave,unbindable,runbindable,bind,rbind,cached,consistent,delegated,copy,nocopy,nocreate,noatime," \
	"no-dereference,idmap*,upperdir=*,workdir=*,subpath=*"
#define FILE_NAMES "*.bin,*.gguf,*.json,*.onnx,*.pt,*.pth,*.py,*.safetensors,*.toml,*.wav,*.y*ml"
#define SHARED_LABEL "system_u:object_r:container_file_t:s0"
#define ORDINARY_UID_MAX 65535 /* Higher UIDs are subordinate ids of some account. */

static const char *quoted(const struct mount *mount)
{
	return either(mount->origin.text, mount_text(mount));
}

/* Returns the text of a mount that is written as SOURCE:TARGET, or NULL for any other form. */
static const char *short_form(const struct mount *mount)
{
	if (mount->origin.index)
		return in_globs("volumes: [!{]*", mount->origin.text) &&
				       !contains(mount->origin.text, "$") ?
			       startswith(mount->origin.text, "volumes: ") :
			       NULL;
	return mount->long_form ? NULL : mount->origin.written;
}

/* Returns why Podman refuses the value of --volume, or NULL. */
static const char *volume_fault(const struct mount *mount)
{
	const char *target = either(mount->target, mount->source);
	json_auto_t *options = j_split(mount->options, ",");

	if (!startswith(target, "/"))
		return "the path in the container must start with /";
	if (startswith(mount->source, "~"))
		return "~ is not expanded; in a systemd unit, write %h for the home directory";
	if (mount->target && !strchr("./", *mount->source) && !made_of(mount->source, "_.-"))
		return "the source is neither a path that starts with / or ./ nor the name of a volume";
	J_FOREACH_STR(option, options)
		if (!in_globs(VOLUME_OPTIONS, option))
			return text("\"%s\" is not an option of a volume", option);
	return j_has(options, "ro") && j_has(options, "rw") ? "it has both ro and rw" : NULL;
}

/* Returns why Podman refuses the value of --mount, or NULL. */
static const char *mount_fault(const struct mount *mount)
{
	if (mount->target && !startswith(mount->target, "/"))
		return "the target must start with /";
	if (streq(either(mount->type, "volume"), "volume") && contains(mount->source, "/"))
		return "a path needs type=bind";
	return NULL;
}

static void found_missing(const struct binding *binding, struct findings *out, const char *path)
{
	const char *preparation = binding->container->preparation,
		   *title = binding->host->runtime->title;

	if (contains(preparation, path_name(path)))
		return;
	if (preparation || startswith(path, "/run/"))
		unknown(out, "%s does not exist now, and %s needs it to start", path, title);
	else
		fix(fail(out, "%s does not exist, and %s does not start without it", path, title),
		    "", "put it there, or correct the path");
}

/*
 * Reports a host path that is missing or unreachable. Returns the probe's result for the path if it
 * exists, or else NULL.
 */
static const json_t *judge_presence(const struct binding *binding, struct findings *out,
				    const char *path)
{
	const json_t *seen = binding_path(binding, path);
	const char *who = either(binding->host->user, "root");

	if (j_true(seen, "denied"))
		fix_command(
			fix(fail(out,
				 "%s cannot access %s (permission denied), so %s does not start",
				 who, path, binding->host->runtime->title),
			    "root",
			    "move it, or fix the permissions of the parent directory that denies access, which this command shows"),
			"namei -l %s", shell_quote(path));
	else if (j_get(seen, "error"))
		unknown(out, "whether %s exists is unknown: %s", path, j_str(seen, "error"));
	else if (j_false(seen, "exists"))
		found_missing(binding, out, path);
	return j_true(seen, "exists") ? seen : NULL;
}

/*
 * Checks the SELinux label of a mount's source. Only a file's owner may relabel it, and Podman
 * tries to relabel for :z and :Z even when SELinux is permissive.
 */
static void judge_label(const struct binding *binding, struct findings *out,
			const struct mount *mount, const json_t *seen)
{
	const struct host *host = binding->host;
	const char *mode = j_str(host->census, "host.selinux.mode"), *path = mount->host_path;
	json_auto_t *options = j_split(mount->options, ",");
	bool relabels = j_has(options, "z") || j_has(options, "Z");
	int64_t owner = j_int(seen, "uid");

	if (!in_words("enforcing permissive", mode) || !binding_is_confined(binding))
		return;
	if (relabels && host->user && host->service && owner != j_int(host->service, "uid") &&
	    owner <= ORDINARY_UID_MAX &&
	    !(j_has(options, "z") && j_is(seen, "label", SHARED_LABEL))) {
		json_t *finding = fail(
			out,
			"%s does not own %s, so Podman cannot relabel it for SELinux, and does not start",
			host->user, path);

		if (j_has(options, "z"))
			fix_command(
				fix(finding, "root",
				    "set the label once as root, so that Podman does not need to"),
				"sudo chcon -R " SHARED_LABEL " %s", shell_quote(path));
		fix_command(fix(finding, "root", "make %s the owner", host->user),
			    "sudo chown -R %s %s", shell_quote(host->user), shell_quote(path));
	} else if (!relabels && streq(mode, "enforcing") &&
		   contains(j_str(seen, "label"), "home_t:")) {
		json_t *finding = warn(
			out,
			"SELinux denies containers access to %s, which is labelled as part of a home directory",
			path);

		/* Relabelling changes files on the host, so this fix is not automatic. */
		if (short_form(mount))
			fix_change(finding, binding, SETTING_MOUNT,
				   text("%s%sz", short_form(mount), mount->options ? "," : ":"),
				   &mount->origin);
		else
			fix(finding, "", "add the option z to the mount");
	}
}

/*
 * Checks a missing mount source that the runtime will create as an empty directory. That is normal
 * for a data directory, but a mistake for a file, such as a model, or for a read-only mount.
 */
static void judge_created_source(const struct binding *binding, struct findings *out,
				 const struct mount *mount)
{
	json_auto_t *options = j_split(mount->options, ",");
	bool file = in_globs(FILE_NAMES, path_name(mount->host_path));

	if ((file || j_has(options, "ro")) &&
	    !contains(binding->container->preparation, path_name(mount->host_path)))
		fix(about_question(
			    found(out, file ? "fail" : "warn",
				  "%s does not exist, so the container gets an empty directory in its place",
				  mount->host_path),
			    &question_data),
		    "", "put it there, or correct the path");
}

static void judge_mount(const struct binding *binding, struct findings *out,
			const struct mount *mount)
{
	const char *title = binding->host->runtime->title;
	const char *fault = mount->long_form ? mount_fault(mount) : volume_fault(mount);

	if (fault && startswith(short_form(mount), "~/") &&
	    j_get(binding->container->source.document, "entries")) {
		automatic_if(binding->host->user,
			     fix_change(fail(out, "%s refuses %s: %s", title, quoted(mount), fault),
					binding, SETTING_MOUNT,
					text("%%h%s", short_form(mount) + 1), &mount->origin));
	} else if (fault && !mount->beside_file) {
		fix(fail(out, "%s refuses %s: %s", title, quoted(mount), fault), "",
		    "write it as %s",
		    mount->long_form ? "type=bind,source=/SOURCE,target=/TARGET" :
				       "/SOURCE:/TARGET or /SOURCE:/TARGET:ro");
	} else if (startswith(mount->source, PLACEHOLDER_DIRECTORY)) {
		/* For a planned service, another rule reports that no model was given. */
		if (!binding_is_planned(binding))
			fix(fail(out,
				 "%s is a placeholder, and %s does not start without that file",
				 mount->source, title),
			    "",
			    "write the model's path there, or generate the unit again with --model");
	} else if (mount->made_if_missing &&
		   j_false(binding_path(binding, mount->host_path), "exists")) {
		judge_created_source(binding, out, mount);
	} else {
		const json_t *seen = judge_presence(binding, out, mount->host_path);

		/*
		 * install.sh copies the files next to a generated unit for the service's account,
		 * so the owner and label of the originals do not matter.
		 */
		bool copied = binding->container->source.has_installer && mount->beside_file;

		if (seen && !copied)
			judge_label(binding, out, mount, seen);
	}
}

/*
 * True for mounts that this rule skips: those from /dev (left to the device rules), those with a
 * trailing comment (left to unit.syntax), and those whose source is unknown because of an
 * environment variable.
 */
static bool is_judged_elsewhere(const struct binding *binding, const struct mount *mount)
{
	return !mount->source || in_globs("/dev,/dev/*", mount->source) ||
	       (binding->container->format == &quadlet_format && unit_comment(quoted(mount)));
}

static void judge_mounts(const struct binding *binding, struct findings *out)
{
	json_auto_t *by_target = json_object();

	FOREACH_ITEM(mount, binding->container->mounts) {
		const char *earlier =
			json_string_value(json_object_get(by_target, either(mount->target, "")));

		if (is_judged_elsewhere(binding, mount))
			continue;
		at_origin(out, &mount->origin);
		if (earlier && !streq(earlier, quoted(mount)))
			fix(fail(out, "%s refuses a second mount at %s, which %s already uses",
				 binding->host->runtime->title, mount->target, earlier),
			    "", "remove one of the two");
		else
			judge_mount(binding, out, mount);
		if (startswith(mount->target, "/"))
			j_set_str(by_target, mount->target, quoted(mount));
	}
	FOREACH_ITEM(file, binding->container->variable_files)
		judge_presence(binding, at_origin(out, &file->origin), file->value);
	if (container_program(binding->container))
		judge_presence(binding, at_origin(out, &binding->container->entrypoint.origin),
			       container_program(binding->container));
}

const struct rule mount_rules[] = {
	{ "unit.mounts", &question_starts, RULE_CONTAINER, { .binding = judge_mounts } },
	{},
};
