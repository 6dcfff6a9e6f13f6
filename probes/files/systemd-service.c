#include "probes/files/systemd-service.h"

#include <pwd.h>

#include "lib/formats/gate.h"
#include "lib/formats/run-line.h"
#include "probes/account-files.h"
#include "probes/files/quadlet.h"

#define SUFFIX ".service"
#define SYSTEM_DIRECTORIES \
	"/etc/systemd/system /run/systemd/system /usr/local/lib/systemd/system /lib/systemd/system"

/*
 * Returns a new array of the unit directories of `user`, or of the system for NULL. The first is
 * where an administrator or install.sh puts units.
 */
static json_t *directories_of(const char *user)
{
	const struct passwd *account = user ? getpwnam(user) : NULL;

	if (!user)
		return j_split(SYSTEM_DIRECTORIES, " ");
	return json_pack("[o ss]",
			 j_string(text("%s/.config/systemd/user",
				       account ? account->pw_dir : "/nonexistent")),
			 "/etc/systemd/user", "/usr/lib/systemd/user");
}

static bool is_for_the_system(const json_t *unit)
{
	json_auto_t *starters = unit_words(unit, "Install", "WantedBy", UNIT_LIST);
	const char *path = absolute_path(j_str(unit, "file"));

	if (contains(path, "/systemd/user/"))
		return false;
	return contains(path, "/systemd/system/") || unit_value(unit, "Service", "User") ||
	       unit_value(unit, "Service", "DynamicUser") ||
	       j_find(starters, "value", "multi-user.target");
}

static void describe(json_t *unit, bool live)
{
	const json_t *start = unit_last(unit, "Service", "ExecStart");
	const char *user = unit_value(unit, "Service", "User");
	json_auto_t *argv = unit_argv(start);
	struct run_line line = run_line_find(argv);

	j_set_str(unit, "format", "service");
	j_set_str(unit, "runtime", either(line.runtime, "none"));
	j_set_bool(unit, "composes", streq(line.verb, "compose"));
	/* Podman's containers belong to the unit's User=. Anything else belongs to root. */
	if (is_for_the_system(unit))
		j_set_str(unit, "owner",
			  either(streq(line.runtime, "podman") ? user : NULL, "root"));
	if (live && user)
		json_object_set_new(unit, "account", account_describe(user));
	if (!line.verb &&
	    (line.runtime || in_globs("*sh *docker *,*sh *podman *", j_str(start, "value"))))
		j_set_str(
			unit, "opaque",
			"its ExecStart= does not show how the container is created; use --container");
}

/* Returns a new array of the unit's drop-in directories, from the lowest priority to the highest.
 */
static json_t *dropin_directories(const char *path, bool live, const char *user)
{
	bool is_installed =
		user || in_words(SYSTEM_DIRECTORIES " /usr/lib/systemd/system", path_parent(path));
	json_auto_t *searched = live && is_installed ? directories_of(user) : NULL;
	json_t *directories = json_array();

	if (!j_has(searched, path_parent(path)))
		j_add_str(directories, text("%s.d", path));
	for (size_t i = json_array_size(searched); i-- > 0;)
		j_add_str(directories, text("%s/%s.d", j_at(searched, i), path_name(path)));
	return directories;
}

/* `user` is the account whose own systemd manager has the unit installed, or NULL. */
static json_t *read_unit(const char *path, bool live, const char *user)
{
	const char *name = path_name(path);
	json_auto_t *directories = dropin_directories(path, live, user);
	json_t *unit = json_object();

	j_set_str(unit, "name",
		  text("%.*s", (int)(strlen(name) - (endswith(name, SUFFIX) ? strlen(SUFFIX) : 0)),
		       name));
	j_set_str(unit, "file", path);
	unit_merge_file(unit, path, false);

	AS_OWNER_OF(path);
	json_auto_t *dropins = account_dropins(directories);
	J_FOREACH_STR(dropin, dropins)
		unit_merge_file(unit, dropin, false);
	describe(unit, live);
	return unit;
}

json_t *service_read(const char *path, bool live)
{
	return read_unit(path, live, NULL);
}

static json_t *read_installed(const char *path, const char *user)
{
	json_t *unit = read_unit(path, true, user);

	if (user)
		j_set_str(unit, "owner", user);
	return unit;
}

json_t *service_find(const char *user, const char *name)
{
	json_auto_t *directories = directories_of(user);

	J_FOREACH_STR(directory, directories)
		if (path_exists(text("%s/%s" SUFFIX, directory, name)))
			return read_installed(text("%s/%s" SUFFIX, directory, name), user);
	return user ? service_find(NULL, name) : NULL;
}

json_t *service_list(const char *user, bool gated)
{
	AS_ACCOUNT(user);
	json_auto_t *directories = directories_of(user);
	json_auto_t *paths = account_list(j_at(directories, 0), "*" SUFFIX);
	json_t *units = json_array();

	J_FOREACH_STR(path, paths) {
		/* Skip symlinks, which mostly point to the distribution's own units. */
		json_auto_t *unit = read_link(path) ? NULL : read_installed(path, user);

		if (unit && (!gated || gate_of_unit(unit, NULL)))
			json_array_append(units, unit);
	}
	return units;
}
