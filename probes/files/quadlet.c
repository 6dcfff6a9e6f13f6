#include "probes/files/quadlet.h"

#include <errno.h>
#include <pwd.h>

#include "probes/account-files.h"
#include "probes/edit/user-file.h"

#define SUFFIX ".container"
#define USERS_DIRECTORY "/etc/containers/systemd/users"
/* Searched since Podman 6.0. */
#define PACKAGED_USERS_DIRECTORY "/usr/share/containers/systemd/users"

/* True if Quadlet skips this directory because it holds other accounts' units. */
static bool is_for_others(const char *path, const char *user)
{
	const char *name = path_name(path);

	if (!user)
		return in_words(USERS_DIRECTORY " " PACKAGED_USERS_DIRECTORY, path);
	return in_words(USERS_DIRECTORY " " PACKAGED_USERS_DIRECTORY, path_parent(path)) &&
	       !name[strspn(name, "0123456789")];
}

static bool is_directory(const char *path)
{
	struct stat st;

	return stat(path, &st) == 0 && S_ISDIR(st.st_mode);
}

void quadlet_index_files(json_t *by_name, const json_t *paths)
{
	J_FOREACH_STR(path, paths)
		if (in_globs(QUADLET_FILES, path) && !json_object_get(by_name, path_name(path)))
			j_set_str(by_name, path_name(path), path);
}

static void index_directory(json_t *search, const char *directory, const char *user)
{
	AS_OWNER_OF(directory);
	json_t *seen = j_object(search, "directories");
	const char *real = real_path(directory);

	if (real && json_object_get(seen, printable(real)))
		return;

	json_auto_t *paths = real ? account_list(directory, "*") : NULL;
	if (!paths && errno != ENOENT && errno != ENOTDIR) {
		const char *error = account_read_error(errno, ACCOUNT_READ_MAX);
		json_t *unreadable = j_add_object(j_array(search, "unreadable"));

		j_set_str(unreadable, "file", directory);
		j_set_str(unreadable, "error", error);
	}
	if (!paths)
		return;
	j_set_bool(seen, printable(real), true);
	quadlet_index_files(j_object(search, "files"), paths);
	J_FOREACH_STR(path, paths)
		if (endswith(path, ".d"))
			j_add_str(j_array(j_object(search, "dropins"), path_name(path)), path);
		else if (is_directory(path) && !is_for_others(path, user))
			index_directory(search, path, user);
}

static void add_user_roots(json_t *roots, const struct passwd *account)
{
	bool own = account->pw_uid == geteuid();
	const char *runtime = own ? getenv("XDG_RUNTIME_DIR") : NULL;
	const char *config = own ? getenv("XDG_CONFIG_HOME") : NULL;

	if (!startswith(runtime, "/"))
		runtime = text("/run/user/%u", account->pw_uid);
	if (!startswith(config, "/"))
		config = text("%s/.config", account->pw_dir);
	j_add_str(roots, text("%s/containers/systemd", runtime));
	j_add_str(roots, text("%s/containers/systemd", config));
	j_add_str(roots, USERS_DIRECTORY);
	j_add_str(roots, text(USERS_DIRECTORY "/%u", account->pw_uid));
	j_add_str(roots, PACKAGED_USERS_DIRECTORY);
	j_add_str(roots, text(PACKAGED_USERS_DIRECTORY "/%u", account->pw_uid));
}

static json_t *search_roots(const char *user)
{
	json_t *roots = j_split(getenv("QUADLET_UNIT_DIRS"), ":");
	const struct passwd *account = user ? getpwnam(user) : NULL;

	if (json_array_size(roots) > 0)
		return roots;
	if (account) {
		add_user_roots(roots, account);
	} else if (!user) {
		j_add_str(roots, "/run/containers/systemd");
		j_add_str(roots, "/etc/containers/systemd");
		j_add_str(roots, "/usr/share/containers/systemd");
	}
	return roots;
}

json_t *quadlet_search(const char *user)
{
	json_t *search = json_pack("{so s{} s[] s[]}", "roots", search_roots(user), "files",
				   "units", "unreadable");
	const char *name;
	json_t *path;

	J_FOREACH_STR(root, j_get(search, "roots"))
		index_directory(search, root, user);
	json_object_foreach(j_get(search, "files"), name, path)
		if (endswith(name, SUFFIX))
			json_array_append(j_array(search, "units"), path);
	return search;
}

/*
 * Returns a new array of a unit's drop-in directory names, most specific first: a-b@x.container.d,
 * a-b@.container.d, a-@.container.d, a-.container.d, container.d.
 */
static json_t *dropin_directory_names(const char *name)
{
	json_t *names = json_array();
	int stem = (int)strcspn(name, "@");

	j_add_str(names, text("%s" SUFFIX ".d", name));
	if (name[stem])
		j_add_once(names, text("%.*s@" SUFFIX ".d", stem, name));
	for (int n = stem; n > 0; n--) {
		if (name[n - 1] == '-' && name[stem])
			j_add_once(names, text("%.*s@" SUFFIX ".d", n, name));
		if (name[n - 1] == '-')
			j_add_once(names, text("%.*s" SUFFIX ".d", n, name));
	}
	j_add_str(names, "container.d");
	return names;
}

static int compare_file_names(const json_t *a, const json_t *b)
{
	return strcmp(path_name(json_string_value(a)), path_name(json_string_value(b)));
}

/*
 * Lists a unit's drop-ins, sorted by file name. Of drop-ins with the same name, the one in the most
 * specific directory wins.
 */
static void find_dropins(json_t *unit, const json_t *search)
{
	const char *parent = path_parent(j_str(unit, "file"));
	bool installed = json_object_get(j_get(search, "directories"),
					 printable(either(real_path(parent), "")));
	json_auto_t *names = dropin_directory_names(j_str(unit, "name"));
	json_auto_t *directories = json_array(), *taken = json_object();

	j_set_bool(unit, "installed", installed);
	J_FOREACH_STR(name, names)
		if (installed)
			json_array_extend(directories,
					  json_object_get(j_get(search, "dropins"), name));
		else
			j_add_str(directories,
				  streq(parent, ".") ? name : text("%s/%s", parent, name));
	J_FOREACH_STR(directory, directories) {
		AS_OWNER_OF(directory);
		json_auto_t *paths = account_list(directory, "*.conf");

		if (!paths && errno != ENOENT && errno != ENOTDIR)
			j_set_str(unit, "error",
				  text("%s: %s", directory,
				       account_read_error(errno, ACCOUNT_READ_MAX)));
		J_FOREACH_STR(path, paths)
			if (!json_object_get(taken, path_name(path))) {
				j_set_bool(taken, path_name(path), true);
				j_add_str(j_array(unit, "dropins"), path);
			}
	}
	j_sort(j_array(unit, "dropins"), compare_file_names);
}

void unit_merge_file(json_t *unit, const char *path, bool dropin)
{
	AS_OWNER_OF(path);
	int64_t limit = account_is_other() ? ACCOUNT_UNIT_MAX : TEXT_FILE_MAX;
	_cleanup_free_ char *content = user_file_read(path, limit);
	int error = errno;
	json_auto_t *part = json_object();

	/* A symlink to /dev/null masks the file, and is not an error. */
	if (!content && !streq(real_path(path), "/dev/null"))
		j_set_str(unit, "error", text("%s: %s", path, account_read_error(error, limit)));
	unit_parse(part, either(content, ""), path);
	json_array_extend(j_array(unit, "faults"), j_get(part, "faults"));
	/* Quadlet ignores a drop-in that it cannot parse. */
	if (!dropin || j_count(part, "faults") == 0)
		json_array_extend(j_array(unit, "entries"), j_get(part, "entries"));
}

json_t *quadlet_read(const json_t *search, const char *path)
{
	const char *name = path_name(path);
	size_t length = strlen(name) - (endswith(name, SUFFIX) ? strlen(SUFFIX) : 0);
	json_t *unit = json_object();

	j_set_str(unit, "name", text("%.*s", (int)length, name));
	j_set_str(unit, "file", path);
	j_set(unit, "search", (json_t *)search);
	unit_merge_file(unit, path, false);
	find_dropins(unit, search);
	J_FOREACH_STR(dropin, j_get(unit, "dropins"))
		unit_merge_file(unit, dropin, true);
	return unit;
}

json_t *quadlet_find(const char *user, const char *name)
{
	json_auto_t *search = quadlet_search(user);
	bool suffixed = endswith(name, SUFFIX) || endswith(name, ".service");
	size_t length = suffixed ? (size_t)(strrchr(name, '.') - name) : strlen(name);
	const char *path = json_string_value(
		json_object_get(j_get(search, "files"), text("%.*s" SUFFIX, (int)length, name)));

	return path ? quadlet_read(search, path) : NULL;
}
