#include "probes/files/containers-conf.h"

#include <errno.h>
#include <pwd.h>
#include <strings.h>

#include "lib/formats/toml.h"
#include "lib/number.h"
#include "probes/account-files.h"
#include "probes/files/manager-environment.h"

#define VENDOR "/usr/share/containers"
#define SYSTEM "/etc/containers"

#define PASTA_SINCE version_threshold("podman_pasta")
#define ROOT_HOME_SINCE version_threshold("podman_root_home_config")
#define CDI_DIRECTORIES_SINCE version_threshold("podman_cdi_spec_dirs")
#define ROOTLESS_FILES_SINCE version_threshold("podman_rootless_config")
#define ONE_MAIN_FILE_SINCE version_threshold("podman_one_main_config")
#define TOML_1_0_UNTIL version_threshold("podman_unknown_toml")

/*
 * One Podman version for each way of reading containers.conf. All are tried if the installed
 * version is unknown.
 */
static const char *const distinct_versions[] = { "4.4", "5.0", "5.6", "5.7", "6.0" };

struct reader {
	const struct podman_call *call;
	const char *version;
	json_t *parsed; /* Parsed files by path, so that none is read twice. */
	json_t *settings;
	json_t *appending; /* The arrays whose last "append" attribute was true. */
	const char *path;
};

/*
 * Records an error in the current file, and marks the settings that the file could change as
 * unknown. `refused` is true if Podman is known to fail on the file, and false if the effect is
 * unknown.
 */
static void set_error(struct reader *r, bool refused, const char *message)
{
	static const char *const affected[] = { "runtime", "label", "netns", "network_helper" };

	FOREACH_ROW(key, affected)
		j_set_null(r->settings, *key);
	j_set_str(r->settings, "runtime_source", r->path);
	if (j_true(r->settings, "config_error.refused") ||
	    (!refused && j_get(r->settings, "config_error")))
		return;

	json_t *error = j_object(r->settings, "config_error");
	j_set_str(error, "file", r->path);
	j_set_str(error, "message", message);
	j_set(error, "refused", refused ? json_true() : NULL);
}

/*
 * Looks up a key case-insensitively, as Podman does. A value of the wrong type is recorded as an
 * error, because Podman rejects it.
 */
static const json_t *lookup(struct reader *r, const json_t *table, const char *key, json_type type)
{
	static const char *const types[] = { [JSON_OBJECT] = "a table",
					     [JSON_ARRAY] = "an array",
					     [JSON_STRING] = "a string",
					     [JSON_TRUE] = "true or false" };
	const char *name;
	json_t *value;

	json_object_foreach((json_t *)table, name, value) {
		if (strcasecmp(name, key) != 0)
			continue;
		if (json_typeof(value) == type || (type == JSON_TRUE && json_is_false(value)))
			return value;
		set_error(r, true, text("%s must be %s", name, types[type]));
	}
	return NULL;
}

static const char *lookup_string(struct reader *r, const json_t *table, const char *key)
{
	return json_string_value(lookup(r, table, key, JSON_STRING));
}

/*
 * Applies an array setting to `list`. The array replaces the list, unless it or an earlier file's
 * array had the element {append=true}.
 */
static void apply_array(struct reader *r, const json_t *table, const char *key, json_t *list)
{
	const json_t *array = lookup(r, table, key, JSON_ARRAY);

	J_FOREACH(item, array)
		if (json_is_boolean(j_get(item, "append")))
			j_set(r->appending, key, j_get(item, "append"));
		else if (!json_is_string(item) &&
			 !(json_is_object(item) && !json_object_size(item)))
			set_error(r, true, text("%s may hold only strings and {append=true}", key));
	if (array && !j_true(r->appending, key))
		json_array_clear(list);
	J_FOREACH_STR(item, array)
		j_add_str(list, item);
}

static void apply_engine(struct reader *r, const json_t *engine)
{
	const char *runtime = lookup_string(r, engine, "runtime"), *name;
	const char *slirp4netns = lookup_string(r, engine, "network_cmd_path");
	json_t *programs = j_object(r->settings, "program_paths"), *paths;

	if (runtime) {
		j_set_str(r->settings, "runtime", runtime);
		j_set_str(r->settings, "runtime_source", r->path);
	}
	json_object_foreach((json_t *)lookup(r, engine, "runtimes", JSON_OBJECT), name, paths)
		j_set(programs, name, paths);
	j_add_str(j_array(programs, "slirp4netns"), slirp4netns);
	apply_array(r, engine, "helper_binaries_dir", j_array(r->settings, "helper_directories"));
	if (version_at_least(r->version, CDI_DIRECTORIES_SINCE))
		apply_array(r, engine, "cdi_spec_dirs", j_array(r->settings, "cdi_directories"));
}

static void apply_document(struct reader *r, const json_t *document)
{
	const json_t *containers = lookup(r, document, "containers", JSON_OBJECT);
	const json_t *label = lookup(r, containers, "label", JSON_TRUE);
	const char *netns = lookup_string(r, containers, "netns");
	const char *helper = lookup_string(r, lookup(r, document, "network", JSON_OBJECT),
					   "default_rootless_network_cmd");

	if (label)
		j_set_bool(r->settings, "label", json_is_true(label));
	if (netns)
		j_set_str(r->settings, "netns", *netns ? netns : "private");
	if (helper)
		j_set_str(r->settings, "network_helper", *helper ? helper : "slirp4netns");
	apply_engine(r, lookup(r, document, "engine", JSON_OBJECT));
}

static void set_read_error(struct reader *r, int error, bool required)
{
	bool absent = error == ENOENT || error == ENOTDIR;
	bool denied = error == EACCES && account_is(r->call->user) && path_exists(r->path);

	if (absent && !required)
		return;
	/* Podman skips a directory among the drop-ins, and reads /dev/null as an empty file. */
	if ((error == EISDIR && !required && !endswith(r->path, "/")) ||
	    streq(real_path(r->path), "/dev/null"))
		return;
	set_error(r, absent || denied || error == EILSEQ, account_read_error(error, TEXT_FILE_MAX));
}

static void read_one(struct reader *r, const char *path, bool required)
{
	json_t *document = json_object_get(r->parsed, path);
	struct toml_error error;

	r->path = path;
	if (!document) {
		_cleanup_free_ char *content = account_read_file(path, TEXT_FILE_MAX);

		if (!content) {
			set_read_error(r, errno, required);
			return;
		}
		document = toml_parse(content, &error);
		if (!document) {
			set_error(r,
				  error.fault == TOML_INVALID ||
					  (error.fault == TOML_NEWER &&
					   version_below(r->version, TOML_1_0_UNTIL)),
				  text("line %d: %s", (int)error.line, error.message));
			return;
		}
		json_object_set_new(r->parsed, path, document);
	}
	apply_document(r, document);
}

static void read_dropins(struct reader *r, const json_t *directories)
{
	json_auto_t *paths = account_dropins(directories);

	J_FOREACH_STR(path, paths) {
		json_auto_t *again = endswith(path, "/") ? account_list(path, "*.conf") : NULL;

		r->path = path;
		if (endswith(path, "/") && !again)
			set_read_error(r, errno, false);
		else
			read_one(r, path, false);
	}
}

static void read_directory(struct reader *r, const char *directory)
{
	json_auto_t *directories = json_pack("[o]", j_string(directory));

	read_dropins(r, directories);
}

static void read_with_dropins(struct reader *r, const char *path)
{
	read_one(r, path, false);
	read_directory(r, text("%s.d", path));
}

static const char *own_directory(const struct reader *r)
{
	return text("%s/containers", environment_config_home(r->call->environment));
}

static unsigned uid_of(const char *user)
{
	const struct passwd *account = getpwnam(user);

	return account ? account->pw_uid : 0;
}

static void read_layers(struct reader *r)
{
	const char *user = r->call->user;

	read_one(r, VENDOR "/containers.conf", false);
	read_with_dropins(r, SYSTEM "/containers.conf");
	if (user && version_at_least(r->version, ROOTLESS_FILES_SINCE)) {
		read_with_dropins(r, SYSTEM "/containers.rootless.conf");
		read_directory(r, text(SYSTEM "/containers.rootless.conf.d/%u", uid_of(user)));
	}
	if (user || version_at_least(r->version, ROOT_HOME_SINCE))
		read_with_dropins(r, text("%s/containers.conf", own_directory(r)));
}

/*
 * Returns the path of `name` in the first configuration directory that has it. A path that cannot
 * be examined counts as existing, so that reading it reports the error.
 */
static const char *first_existing(const struct reader *r, const char *name, bool with_own)
{
	const char *const directories[] = { with_own ? own_directory(r) : SYSTEM, SYSTEM, VENDOR };
	struct stat st;

	FOREACH_ROW(directory, directories) {
		const char *path = text("%s/%s", *directory, name);

		if (stat(path, &st) == 0 || (errno != ENOENT && errno != ENOTDIR))
			return path;
	}
	return text(SYSTEM "/%s", name);
}

static void read_main_file_and_dropins(struct reader *r)
{
	static const char *const shared[] = { VENDOR, SYSTEM };
	json_auto_t *directories = json_array();
	const char *user = r->call->user;

	read_one(r, first_existing(r, "containers.conf", true), false);
	FOREACH_ROW(top, shared) {
		const char *by_mode =
			text("%s/containers.%s.conf.d", *top, user ? "rootless" : "rootful");

		j_add_str(directories, text("%s/containers.conf.d", *top));
		j_add_str(directories, by_mode);
		j_add_str(directories, user ? text("%s/%u", by_mode, uid_of(user)) : NULL);
	}
	j_add_str(directories, text("%s/containers.conf.d", own_directory(r)));
	read_dropins(r, directories);
}

/* Reads the file that an environment variable names, and returns whether that variable is set. */
static bool read_named(struct reader *r, const char *variable)
{
	const char *path = j_str(r->call->environment, variable);
	bool set = j_false(r->call->environment, variable) || (path && *path);

	if (startswith(path, "/")) {
		read_one(r, path, true);
	} else if (set) {
		r->path = text("$%s", variable);
		set_error(r, false,
			  "the file that this environment variable names cannot be determined");
	}
	return set;
}

static void read_module(struct reader *r, const char *name)
{
	const char *relative = text("containers.conf.modules/%s", name);

	read_one(r, *name == '/' ? name : first_existing(r, relative, r->call->user), true);
}

static json_t *default_settings(const char *version)
{
	/* Podman 5.5.0 to 5.5.2 omit /var/run/cdi by mistake. */
	bool etc_only = version_at_least(version, "5.5.0") && version_below(version, "5.5.3");
	json_t *settings = json_pack(
		"{sb ss ss s[s] s[] s{} sn}", "label", true, "netns", "private", "network_helper",
		version_at_least(version, PASTA_SINCE) ? "pasta" : "slirp4netns", "cdi_directories",
		"/etc/cdi", "helper_directories", "program_paths", "config_error");

	j_add_str(j_array(settings, "cdi_directories"), etc_only ? NULL : "/var/run/cdi");
	return settings;
}

static json_t *read_as_version(const struct podman_call *call, const char *version, json_t *parsed)
{
	json_auto_t *appending = json_object();
	struct reader r = { call, version, parsed, default_settings(version), appending };

	if (!read_named(&r, "CONTAINERS_CONF")) {
		if (version_at_least(version, ONE_MAIN_FILE_SINCE))
			read_main_file_and_dropins(&r);
		else
			read_layers(&r);
	}
	J_FOREACH_STR(module, call->modules)
		read_module(&r, module);
	read_named(&r, "CONTAINERS_CONF_OVERRIDE");
	if (json_array_size(call->cdi_directories) > 0 &&
	    version_at_least(version, CDI_DIRECTORIES_SINCE))
		json_object_set_new(r.settings, "cdi_directories",
				    json_deep_copy(call->cdi_directories));
	return r.settings;
}

/*
 * Merges the settings of two Podman versions. Values that differ become unknown, and lists of
 * directories are combined.
 */
static void merge_versions(json_t *settings, const json_t *other)
{
	static const char *const values[] = { "runtime", "runtime_source", "label", "netns",
					      "network_helper" };
	static const char *const lists[] = { "cdi_directories", "helper_directories" };
	json_t *error = j_get(settings, "config_error") ?: j_get(other, "config_error");

	FOREACH_ROW(key, values) {
		const json_t *a = json_object_get(settings, *key),
			     *b = json_object_get(other, *key);

		if (a != b && !json_equal(a, b))
			j_set_null(settings, *key);
	}
	FOREACH_ROW(key, lists)
		J_FOREACH_STR(directory, j_get(other, *key))
			j_add_once(j_array(settings, *key), directory);
	json_object_update_missing(j_get(settings, "program_paths"), j_get(other, "program_paths"));
	if (error &&
	    !(j_true(settings, "config_error.refused") && j_true(other, "config_error.refused")))
		j_set_null(error, "refused");
	j_set(settings, "config_error", error);
}

json_t *containers_conf_read(const struct podman_call *call)
{
	AS_ACCOUNT(call->user);
	json_auto_t *parsed = json_object();
	json_t *settings =
		read_as_version(call, either(call->version, distinct_versions[0]), parsed);

	for (size_t i = 1; !call->version && i < ARRAY_SIZE(distinct_versions); i++) {
		json_auto_t *other = read_as_version(call, distinct_versions[i], parsed);

		merge_versions(settings, other);
	}
	return settings;
}
