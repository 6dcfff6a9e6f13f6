#include "probes/files/quadlet.h"

#include <errno.h>
#include <pwd.h>

#include "lib/file.h"

#define SUFFIX ".container"
#define USERS_DIRECTORY "/etc/containers/systemd/users"

/* Whether Quadlet leaves a directory out, as being for other accounts. */
static bool is_for_others(const char *path, const char *user)
{
	const char *name = path_name(path);

	if (!user)
		return streq(path, USERS_DIRECTORY);
	return streq(path_parent(path), USERS_DIRECTORY) && !name[strspn(name, "0123456789")];
}

static bool is_directory(const char *path)
{
	struct stat st;

	return stat(path, &st) == 0 && S_ISDIR(st.st_mode);
}

static void index_directory(json_t *search, const char *directory, const char *user)
{
	json_t *seen = j_object(search, "directories"), *units = j_object(search, "units");
	const char *real = access(directory, R_OK | X_OK) == 0 ? real_path(directory) : NULL;

	if (!real && errno != ENOENT && errno != ENOTDIR) {
		const char *error = strerror(errno);
		json_t *unreadable = j_add_object(j_array(search, "unreadable"));

		j_set_str(unreadable, "file", directory);
		j_set_str(unreadable, "error", error);
	}
	if (!real || json_object_get(seen, printable(real)))
		return;
	j_set_bool(seen, printable(real), true);

	json_auto_t *paths = list_directory(directory, "*");
	J_FOREACH_STR(path, paths)
		if (endswith(path, SUFFIX) && !json_object_get(units, path_name(path)))
			j_set_str(units, path_name(path), path);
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
	json_t *search =
		json_pack("{so s{} s[]}", "roots", search_roots(user), "units", "unreadable");

	J_FOREACH_STR(root, j_get(search, "roots"))
		index_directory(search, root, user);
	return search;
}

/* Most specific first: a-b@x.container.d, a-b@.container.d, a-@.container.d, a-.container.d... */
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

/* Among drop-ins of the same file name the most specific wins. They are merged in name order. */
static void find_dropins(json_t *unit, const json_t *search)
{
	const char *parent = path_parent(j_str(unit, "file"));
	bool installed = json_object_get(j_get(search, "directories"),
					 printable(either(real_path(parent), "")));
	json_auto_t *names = dropin_directory_names(j_str(unit, "name"));
	json_auto_t *directories = json_array(), *taken = json_object();

	J_FOREACH_STR(name, names)
		if (installed)
			json_array_extend(directories,
					  json_object_get(j_get(search, "dropins"), name));
		else
			j_add_str(directories,
				  streq(parent, ".") ? name : text("%s/%s", parent, name));
	J_FOREACH_STR(directory, directories) {
		json_auto_t *paths = list_directory(directory, "*.conf");

		if (path_exists(directory) && access(directory, R_OK) < 0)
			j_set_str(unit, "error", text("%s: %s", directory, strerror(errno)));
		J_FOREACH_STR(path, paths)
			if (!json_object_get(taken, path_name(path))) {
				j_set_bool(taken, path_name(path), true);
				j_add_str(j_array(unit, "dropins"), path);
			}
	}
	j_sort(j_array(unit, "dropins"), compare_file_names);
}

static void merge_file(json_t *unit, const char *path, bool dropin)
{
	_cleanup_free_ char *content = read_file(path, TEXT_FILE_MAX);
	int error = errno;
	json_auto_t *part = json_object();

	/* A link to /dev/null masks a file, and is no error. */
	if (!content && !streq(real_path(path), "/dev/null"))
		j_set_str(unit, "error", text("%s: %s", path, read_error(error, TEXT_FILE_MAX)));
	unit_parse(part, either(content, ""), path);
	json_array_extend(j_array(unit, "faults"), j_get(part, "faults"));
	/* Quadlet goes on without a drop-in that it cannot parse. */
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
	merge_file(unit, path, false);
	find_dropins(unit, search);
	J_FOREACH_STR(dropin, j_get(unit, "dropins"))
		merge_file(unit, dropin, true);
	return unit;
}

json_t *quadlet_list(const char *user)
{
	json_auto_t *search = quadlet_search(user);
	json_t *units = json_array(), *path;
	const char *name;

	json_object_foreach(j_get(search, "units"), name, path)
		json_array_append_new(units, quadlet_read(search, json_string_value(path)));
	return units;
}

json_t *quadlet_find(const char *user, const char *name)
{
	json_auto_t *search = quadlet_search(user);
	bool suffixed = endswith(name, SUFFIX) || endswith(name, ".service");
	size_t length = suffixed ? (size_t)(strrchr(name, '.') - name) : strlen(name);
	const char *path = json_string_value(
		json_object_get(j_get(search, "units"), text("%.*s" SUFFIX, (int)length, name)));

	return path ? quadlet_read(search, path) : NULL;
}
