#include "probes/files/generator.h"

#include <errno.h>
#include <fcntl.h>

#include "lib/child.h"
#include "lib/edit/source.h"
#include "lib/write.h"
#include "probes/account-files.h"

#define GENERATOR "/lib/systemd/system-generators/podman-system-generator"

struct run {
	const char *program;
	const json_t *service;
	double timeout;
};

static const char *find_generator(void)
{
	static const char *const prefixes[] = { "/usr/local", "/usr", "" };

	FOREACH_ROW(prefix, prefixes)
		if (access(text("%s" GENERATOR, *prefix), X_OK) == 0)
			return text("%s" GENERATOR, *prefix);
	return NULL;
}

/*
 * Runs the Quadlet generator with -dryrun on the search path `directories`. Root runs it as the
 * service's account, so that it can read only what that account can.
 */
static struct child *dry_run(const struct run *run, const char *directories)
{
	bool rootful = j_true(run->service, "rootful");
	json_auto_t *argv = json_pack("[s s s]", run->program, "-dryrun", "-no-kmsg-log");
	json_auto_t *env = json_object();

	j_add_str(argv, rootful ? NULL : "-user");
	j_set_str(env, "QUADLET_UNIT_DIRS", directories);
	j_set_str(env, "HOME", j_str(run->service, "home"));

	struct child *child = child_start(&(struct child_spec){
		.label = "the Quadlet generator",
		.timeout = run->timeout,
		.argv = argv,
		.env = env,
		.account = !rootful && geteuid() == 0 ? run->service : NULL });

	/* Ignore the exit status, which covers all files and says nothing about a single one. */
	child_wait(child);
	return child->end == CHILD_EXITED ? child : NULL;
}

/* Returns a new object whose keys are the real paths of the files that the generator converted. */
static json_t *accepted_files(char *services)
{
	json_t *files = json_object();

	FOREACH_LINE(line, services) {
		const char *source = startswith(line, "SourcePath=");
		const char *real = source ? real_path(source) : NULL;

		if (real)
			j_set_bool(files, printable(real), true);
	}
	return files;
}

/*
 * Parses the generator's errors into a new object. A file that was not converted is keyed by its
 * name. A file that could not be parsed is keyed by its directory's path, because the generator may
 * then skip the rest of that directory.
 */
static json_t *refusals(char *log)
{
	json_t *reasons = json_object();

	FOREACH_LINE(line, log) {
		char *converting = strstr(line, "converting \""),
		     *loading = strstr(line, "error loading \"");
		char *name = converting ?: loading;
		char *end = name ? strchr(strchr(name, '"') + 1, '"') : NULL;

		if (!end || !end[1])
			continue;
		name = text("%.*s", (int)(end - strchr(name, '"')) - 1, strchr(name, '"') + 1);
		if (converting)
			j_set_str(reasons, printable(name), strip(end + 2));
		else
			j_set_str(
				reasons, printable(path_parent(name)),
				text("the generator cannot parse %s, and skips the rest of that directory",
				     name));
	}
	return reasons;
}

/*
 * Stores the generator's result in each unit. `staging` is the temporary directory in which the
 * generator saw the units, or NULL if they are installed.
 */
static void record_verdicts(const json_t *units, const char *staging, struct child *child)
{
	if (!child)
		return;

	bool crashed = contains(child->err.data, "panic: ");
	json_auto_t *crash =
		j_string("the generator crashes while converting this unit or another one");
	json_auto_t *accepted = accepted_files(child->out.data),
		    *reasons = refusals(child->err.data);
	J_FOREACH(unit, units) {
		const char *file = j_str(unit, "file");
		json_t *reason =
			json_object_get(reasons, text("%s.container", j_str(unit, "name")));

		const char *seen =
			staging ? text("%s/%s.container", staging, j_str(unit, "name")) : file;

		if (!reason && !staging)
			reason = json_object_get(reasons, path_parent(absolute_path(file)));
		if (!reason && crashed)
			reason = crash;
		if (json_object_get(accepted, printable(either(real_path(seen), ""))))
			j_set_bool(j_object(unit, "generator"), "accepted", true);
		else if (reason)
			json_object_set_new(
				unit, "generator",
				json_pack("{sb sO}", "accepted", false, "reason", reason));
	}
}

/* Writes a copy of a file that a repair has edited, readable only by the service's account. */
static bool copy_edited(const char *path, const char *content, const json_t *service)
{
	_cleanup_close_ int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	bool for_other = geteuid() == 0 && !j_true(service, "rootful");

	return fd >= 0 && dprintf(fd, "%s", content) >= 0 &&
	       (!for_other || fchown(fd, (uid_t)j_int(service, "uid"), (gid_t)-1) == 0);
}

static bool link_into(const char *directory, const char *name, const char *file,
		      const json_t *service)
{
	const char *path = text("%s/%s", directory, name);

	if ((mkdir(directory, 0) < 0 && errno != EEXIST) || chmod(directory, 0755) < 0)
		return false;
	if (source_is_edited(source_named(file)))
		return copy_edited(path, source_text(file), service);
	return symlink(absolute_path(file), path) == 0;
}

static bool is_readable(const char *file, const json_t *service)
{
	AS_ACCOUNT(j_str(service, "user"));

	return euidaccess(file, R_OK) == 0 && euidaccess(absolute_path(file), R_OK) == 0;
}

/*
 * Links a unit and its drop-ins into `directory`. Returns true if the generator will see the same
 * content that this program read.
 */
static bool stage_unit(const char *directory, const json_t *unit, const json_t *service)
{
	const char *name = text("%s.container", j_str(unit, "name"));
	bool whole = j_count(unit, "faults") == 0 && is_readable(j_str(unit, "file"), service);

	J_FOREACH_STR(dropin, j_get(unit, "dropins"))
		whole = whole && is_readable(dropin, service);
	if (!whole || !link_into(directory, name, j_str(unit, "file"), service))
		return false;
	J_FOREACH_STR(dropin, j_get(unit, "dropins"))
		whole = whole && link_into(text("%s/%s.d", directory, name), path_name(dropin),
					   dropin, service);
	return whole;
}

/*
 * Runs the generator on units that are edited or not installed. Symlinks to them, and to the
 * Quadlet files they may refer to, are put first in the search path.
 */
static void ask_about_drafts(const struct run *run, const json_t *drafts)
{
	const json_t *first = json_array_get(drafts, 0);
	const char *scratch = scratch_create(), *name;
	json_auto_t *staged = json_array();
	bool whole = true;
	json_t *path;

	if (!scratch)
		return;
	J_FOREACH(unit, drafts)
		if (stage_unit(text("%s/units", scratch), unit, run->service))
			json_array_append(staged, unit);
	json_object_foreach(j_get(first, "nearby"), name, path)
		if (!path_exists(text("%s/units/%s", scratch, name)))
			whole &= is_readable(j_str(path, ""), run->service) &&
				 link_into(text("%s/%s", scratch, strrchr(name, '.') + 1), name,
					   j_str(path, ""), run->service);
	if (whole && json_array_size(staged) > 0 && chmod(scratch, 0755) == 0)
		record_verdicts(staged, text("%s/units", scratch),
				dry_run(run, text("%s/units:%s:%s", scratch, scratch,
						  j_join(j_get(first, "search.roots"), ":"))));
	scratch_remove(scratch);
}

static bool is_edited(const json_t *unit)
{
	bool edited = source_is_edited(source_named(j_str(unit, "file")));

	J_FOREACH_STR(dropin, j_get(unit, "dropins"))
		edited |= source_is_edited(source_named(dropin));
	return edited;
}

void generator_ask(const json_t *units, const json_t *service, double timeout)
{
	const struct run run = { find_generator(), service, timeout };
	json_auto_t *installed = json_array(), *drafts = json_array();

	if (!run.program || !service)
		return;
	J_FOREACH(unit, units)
		json_array_append(
			j_true(unit, "installed") && !is_edited(unit) ? installed : drafts, unit);
	if (json_array_size(installed) > 0)
		record_verdicts(
			installed, NULL,
			dry_run(&run,
				j_join(j_get(json_array_get(installed, 0), "search.roots"), ":")));
	if (json_array_size(drafts) > 0)
		ask_about_drafts(&run, drafts);
}
