#include "probes/files/audited.h"

#include <errno.h>
#include <pwd.h>

#include "lib/formats/gate.h"
#include "lib/formats/shell/script.h"
#include "probes/account-files.h"
#include "probes/edit/user-file.h"
#include "probes/files/compose.h"
#include "probes/files/requirements.h"
#include "probes/files/systemd-service.h"

#define CONTAINERFILES "[Cc]ontainerfile*,[Dd]ockerfile*,*.[Cc]ontainerfile,*.[Dd]ockerfile"
#define COMPOSE_NAMES "*compose*.yaml,*compose*.yml"
#define IGNORED_FILES "*~,*.bak,*.orig,*.swp,*ignore,*.md,*.in"
#define BUILD_ARGUMENTS "*-build.env"
/* Files that a shell wildcard may also match. They are skipped instead of causing an error. */
#define UNAUDITED_FILES "*.env,*.json,*.md,*.sh,*.build,*.image,*.kube,*.network,*.pod,*.volume"
#define RULES_DIRECTORIES \
	"/etc/udev/rules.d /run/udev/rules.d /usr/lib/udev/rules.d /usr/local/lib/udev/rules.d"

struct walk {
	json_t *found;
	const json_t *search;
	json_t *seen;	     /* entries already read, by real directory and file name */
	json_t *directories; /* the results of directory_info(), by directory */
	json_t *composed;    /* Compose files given as operands, by directory */
	json_t *nearby;	     /* Quadlet files in the visited directories, by name */
};

static const char *kind_by_name(const char *path)
{
	const char *name = path_name(path);

	if (in_globs(IGNORED_FILES, name))
		return NULL;
	if (in_globs("*.container,*.service", name))
		return "units";
	if (in_globs(COMPOSE_NAMES, name))
		return "projects";
	if (endswith(name, ".rules"))
		return "rules";
	return in_globs(CONTAINERFILES, name) ? "containerfiles" : NULL;
}

/*
 * Reads a file with its owner's permissions. The caller frees the result. On failure, returns NULL
 * and sets `ret_error` to the file name and the cause.
 */
static char *read_as_owner(const char *path, const char **ret_error)
{
	AS_OWNER_OF(path);
	char *content = user_file_read(path, TEXT_FILE_MAX);

	*ret_error =
		content ? NULL : text("%s: %s", path, account_read_error(errno, TEXT_FILE_MAX));
	return content;
}

static const char *kind_by_content(const char *path)
{
	const char *error;
	_cleanup_free_ char *content = read_as_owner(path, &error);

	if (!content)
		die("%s", error);
	FOREACH_LINE(line, content) {
		const char *s = strip(line + (startswith(line, "\ufeff") ? 3 : 0));

		if (in_globs("\\[Container],\\[Unit],\\[Service]", s))
			return "units";
		if (in_globs("services:*,\"services\":*,{\"services\":*,include:*", s))
			return "projects";
		if (startswith(s, "FROM "))
			return "containerfiles";
		if (in_globs("ACTION[=!]=*,KERNEL==*,KERNELS==*,SUBSYSTEM==*", s))
			return "rules";
	}
	die("%s: not a Quadlet .container unit, a Compose file, a .service, a Containerfile or a udev .rules file",
	    path);
}

static const char *sibling_path(const char *path, const char *name)
{
	return text("%.*s%s", (int)(path_name(path) - path), path, name);
}

static json_t *read_arguments(const char *path)
{
	const char *error;
	_cleanup_free_ char *content = read_as_owner(path, &error);
	json_t *arguments = json_object();

	FOREACH_LINE(line, content) {
		json_auto_t *word = json_pack("{so}", "value", j_string(strip(line)));

		script_assign(arguments, word);
	}
	return arguments;
}

/*
 * Returns cached facts about a file's directory: its real path, whether it has an install.sh, and
 * the build arguments from NAME-build.env.
 */
static const json_t *directory_info(struct walk *w, const char *path)
{
	const char *directory = printable(path_parent(path));
	json_t *known = json_object_get(w->directories, directory);

	if (known)
		return known;

	json_auto_t *arguments = list_directory(directory, BUILD_ARGUMENTS);
	json_auto_t *quadlets = list_directory(directory, QUADLET_FILES);

	quadlet_index_files(w->nearby, quadlets);
	known = j_object(w->directories, directory);
	j_set_str(known, "real", either(real_path(directory), directory));
	j_set_bool(known, "installer", path_exists(sibling_path(path, "install.sh")));
	if (json_array_size(arguments) == 1)
		json_object_set_new(known, "arguments", read_arguments(j_at(arguments, 0)));
	return known;
}

static json_t *read_entry(struct walk *w, const char *path, const char *kind)
{
	const json_t *directory_facts = directory_info(w, path);

	if (streq(kind, "units")) {
		json_t *unit = endswith(path, ".service") ? service_read(path, w->search) :
							    quadlet_read(w->search, path);

		j_set_bool(unit, "installer", j_true(directory_facts, "installer"));
		j_set(unit, "nearby", w->nearby);
		return unit;
	}

	const char *error;
	_cleanup_free_ char *content = read_as_owner(path, &error);
	json_t *entry = json_object();

	j_set_str(entry, "error", error);
	j_set_str(entry, "file", path);
	/* Invalid UTF-8, in a comment for example, must reach the parser unchanged. */
	json_object_set_new(entry, "content", json_string_nocheck(either(content, "")));
	j_set(entry, "arguments", j_get(directory_facts, "arguments"));
	if (content && streq(kind, "containerfiles"))
		json_object_set_new(entry, "requirements", requirements_read(path, content, NULL));
	j_set_bool(entry, "installed", in_words(RULES_DIRECTORIES, j_str(directory_facts, "real")));
	return entry;
}

static json_t *add_unreadable(json_t *found, const char *file, const char *error)
{
	json_t *entry = j_add_object(j_array(found, "unreadable"));

	j_set_str(entry, "file", file);
	j_set_str(entry, "error", error);
	return entry;
}

static void add_unreadable_entry(json_t *found, json_t *entry, const char *error)
{
	json_t *unreadable = add_unreadable(found, j_str(entry, "file"), error);

	j_set_bool(unreadable, "named", j_true(entry, "named"));
	j_set(unreadable, "opaque_unit", j_get(entry, "opaque") ? entry : NULL);
}

static const char *project_key(const json_t *project)
{
	return printable(
		text("project %s", either(real_path(j_at(j_get(project, "files"), 0)), "")));
}

static const char *built_key(const char *containerfile)
{
	return printable(text("built %s", either(real_path(containerfile), "")));
}

/*
 * Adds a Compose project and its services, and takes ownership of `project`. A project that was
 * already added, for example through the unit that starts it, is skipped.
 */
static void add_project(struct walk *w, json_t *project)
{
	json_auto_t *services =
		json_object_get(w->seen, project_key(project)) ? NULL : compose_services(project);

	j_set_bool(w->seen, project_key(project), true);
	if (services) {
		json_array_append(j_array(w->found, "projects"), project);
		json_array_extend(j_array(w->found, "units"), services);
	}
	J_FOREACH(service, services)
		if (j_get(service, "build"))
			j_set_bool(w->seen, built_key(j_str(service, "build.file")), true);
	json_decref(project);
}

/* Adds an entry to the results. A unit that only runs Compose is replaced by its project. */
static void add_entry(struct walk *w, json_t *entry, const char *kind)
{
	const char *error = j_str(entry, "opaque");
	json_t *project = j_true(entry, "composes") ? compose_read_started(entry, &error) : NULL;

	if (project)
		add_project(w, project);
	else if (error)
		add_unreadable_entry(w->found, entry, error);
	else
		json_array_append(j_array(w->found, kind), entry);
}

/*
 * Reads and adds a file, once only. `role` is "named" for an operand, "found" for a file in a
 * searched directory, or "beside" for a udev rules file next to a unit.
 */
static void add_file(struct walk *w, const char *path, const char *kind, const char *role)
{
	const char *key = text("%s/%s", j_str(directory_info(w, path), "real"), path_name(path));
	json_t *entry = json_object_get(w->seen, printable(key));

	if (!entry) {
		entry = read_entry(w, path, kind);
		json_object_set_new(w->seen, printable(key), entry);
		j_set_bool(entry, role, true);
		if (!j_get(entry, "error"))
			add_entry(w, entry, kind);
		else if (streq(role, "found"))
			add_unreadable(w->found, path, j_str(entry, "error"));
	}
	if (streq(role, "named") && j_get(entry, "error"))
		die("%s", j_str(entry, "error"));
	if (streq(role, "named"))
		j_set_bool(entry, role, true);
}

/*
 * Adds to "left_out" the files in a project's directory that match `globs` but were not read as
 * part of the project.
 */
static void note_other_files(struct walk *w, const json_t *project, const char *globs)
{
	json_auto_t *paths = list_directory(j_str(project, "directory"), globs),
		    *others = json_array();

	J_FOREACH_STR(path, paths)
		if (!j_has(j_get(project, "sources"), path))
			j_add_str(others, path_name(path));
	if (j_at(others, 0))
		j_add_str(j_array(w->found, "left_out"),
			  text("%s, beside %s", j_join(others, " and "),
			       j_at(j_get(project, "files"), 0)));
}

static void add_default_project(struct walk *w, const char *directory)
{
	const char *error;
	json_t *project = compose_read(directory, NULL, &error);

	if (!project) {
		add_unreadable(w->found, directory, error);
		j_set_str(w->found, "refusal", error);
		return;
	}
	note_other_files(w, project, COMPOSE_NAMES);
	add_project(w, project);
}

/*
 * Adds the Compose files given as operands. Files in the same directory are merged in the order
 * given, as with "docker compose -f".
 */
static void add_named_projects(struct walk *w)
{
	const char *directory, *error;
	json_t *files;

	json_object_foreach(w->composed, directory, files) {
		json_t *project = compose_read(directory, files, &error);

		if (!project)
			die("%s", error);
		note_other_files(w, project, "*compose.override.y*ml");
		add_project(w, project);
	}
}

/* Adds the files in a directory. Like Quadlet, descends into all but drop-in directories. */
static void add_directory(struct walk *w, const char *directory)
{
	const char *key = printable(text("%s/", either(real_path(directory), directory)));
	json_auto_t *paths = list_directory(directory, "*");
	bool composes = false;
	struct stat st;

	if (json_object_get(w->seen, key))
		return;
	j_set_bool(w->seen, key, true);
	if (access(directory, R_OK | X_OK) < 0)
		add_unreadable(w->found, directory, text("%s: %s", directory, strerror(errno)));
	quadlet_index_files(w->nearby, paths);
	J_FOREACH_STR(path, paths) {
		bool is_directory = stat(path, &st) == 0 && S_ISDIR(st.st_mode);
		const char *kind = is_directory ? NULL : kind_by_name(path);

		if (streq(kind, "projects"))
			composes |= in_words(COMPOSE_FILES, path_name(path));
		else if (kind)
			add_file(w, path, kind, "found");
		else if (is_directory && !endswith(path, "container.d") && !read_link(path))
			add_directory(w, path);
	}
	if (composes)
		add_default_project(w, directory);
}

static void add_named_file(struct walk *w, const char *path, const char *kind)
{
	if (streq(kind, "projects"))
		j_add_once(j_array(w->composed, printable(path_parent(path))), path);
	else
		add_file(w, path, kind, "named");
}

/* Returns the unit that a drop-in or drop-in directory belongs to, or `path` for anything else. */
static const char *unit_of_dropin(const char *path)
{
	const char *folder = endswith(path, ".conf") ? path_parent(path) : path;
	int length = (int)strlen(folder) - endswith(folder, "/");
	const char *unit = text("%.*s", (int)max64(length - 2, 0), folder);

	return in_globs("*.container.d,*.container.d/", folder) && path_exists(unit) ? unit : path;
}

static void add_operand(struct walk *w, const char *path)
{
	struct stat st;

	if (stat(path, &st) < 0)
		die("%s: %s", path, strerror(errno));
	if (unit_of_dropin(path) != path)
		add_file(w, unit_of_dropin(path), "units", "named");
	else if (S_ISDIR(st.st_mode))
		add_directory(w, path);
	else if (kind_by_name(path))
		add_named_file(w, path, kind_by_name(path));
	else if (!in_globs(UNAUDITED_FILES, path_name(path)))
		add_named_file(w, path, kind_by_content(path));
}

static void add_rules_beside_units(struct walk *w)
{
	json_auto_t *visited = json_object();

	J_FOREACH(unit, j_get(w->found, "units")) {
		const char *directory = path_parent(j_str(unit, "file"));

		if (json_object_get(visited, directory))
			continue;
		j_set_bool(visited, directory, true);

		json_auto_t *paths = list_directory(directory, "*.rules");
		J_FOREACH_STR(path, paths)
			add_file(w, sibling_path(j_str(unit, "file"), path_name(path)), "rules",
				 "beside");
	}
}

json_t *audited_files(const json_t *operands, const json_t *search)
{
	json_auto_t *seen = json_object(), *directories = json_object(), *nearby = json_object();
	json_auto_t *composed = json_object();
	struct walk w = { json_object(), search, seen, directories, composed, nearby };

	J_FOREACH_STR(operand, operands)
		add_operand(&w, operand);
	add_named_projects(&w);
	/*
	 * An unreadable Compose project is fatal only if there is nothing else to audit. Otherwise
	 * it is reported as a finding.
	 */
	if (j_get(w.found, "refusal") && !j_get(w.found, "units") && !j_get(w.found, "rules"))
		die("%s", j_str(w.found, "refusal"));
	if (json_object_size(w.found) == 0)
		die("%s: no Quadlet .container unit, Compose file, .service, Containerfile or udev .rules file found",
		    j_join(operands, ", "));
	J_FOREACH(entry, j_get(w.found, "containerfiles"))
		j_set_bool(entry, "built", json_object_get(seen, built_key(j_str(entry, "file"))));
	add_rules_beside_units(&w);
	return w.found;
}

/*
 * Adds installed systemd service files: the one called `name`, or all generated ones if `name` is
 * NULL.
 */
static void add_installed_services(struct walk *w, const char *user, const char *name)
{
	json_auto_t *units =
		name ? json_pack("[o*]", service_find(user, name)) : service_list(NULL, true);
	json_auto_t *own = user && !name ? service_list(user, true) : NULL;

	json_array_extend(units, own);
	J_FOREACH(unit, units) {
		j_set_bool(unit, "named", name);
		add_entry(w, unit, "units");
	}
}

json_t *audited_installed(const json_t *search, const char *user, const char *name)
{
	json_auto_t *seen = json_object(), *directories = json_object(), *nearby = json_object();
	json_auto_t *composed = json_object();
	struct walk w = { json_object(), search, seen, directories, composed, nearby };
	const char *wanted = name ? text("%s.container", name) : NULL;

	J_FOREACH(unreadable, j_get(search, "unreadable"))
		add_unreadable(
			w.found, j_str(unreadable, "file"),
			text("%s: %s", j_str(unreadable, "file"), j_str(unreadable, "error")));
	J_FOREACH_STR(path, j_get(search, "units"))
		if (!name || streq(path_name(path), wanted))
			add_file(&w, path, "units", name ? "named" : "found");
	if (!name || !json_object_get(j_get(search, "files"), wanted))
		add_installed_services(&w, user, name);
	return w.found;
}

json_t *audited_managed(const json_t *search, const char *user)
{
	json_auto_t *seen = json_object(), *directories = json_object(), *nearby = json_object();
	json_auto_t *services = service_list(user, false);
	struct walk w = { json_object(), search, seen, directories, NULL, nearby };

	J_FOREACH_STR(path, j_get(search, "units"))
		add_file(&w, path, "units", "found");
	/*
	 * Skip units whose ExecStart= does not show how the container is created. Their containers
	 * are found by listing the runtime's containers.
	 */
	J_FOREACH(unit, services)
		if (!j_get(unit, "opaque"))
			add_entry(&w, unit, "units");
	return w.found;
}

json_t *audited_generated(const json_t *search, const char *user)
{
	json_t *found = json_object(), *units = j_array(found, "units");
	json_auto_t *services = service_list(user, true);

	J_FOREACH_STR(path, j_get(search, "units")) {
		json_auto_t *unit = quadlet_read(search, path);

		if (gate_of_unit(unit, NULL))
			json_array_append(units, unit);
	}
	json_array_extend(units, services);
	return found;
}

const char *audited_owner(const char *path)
{
	const char *full = text("%s/", absolute_path(path));
	const char *config = either(strstr(full, "/.config/containers/systemd/"),
				    strstr(full, "/.config/systemd/user/"));
	const char *shared = startswith(full, "/etc/containers/systemd/users/");
	const struct passwd *account = NULL;
	struct stat st;

	if (config && stat(text("%.*s/", (int)(config - full), full), &st) == 0)
		account = getpwuid(st.st_uid);
	else if (shared && strtoul(shared, NULL, 10) > 0)
		account = getpwuid((uid_t)strtoul(shared, NULL, 10));
	else if (!shared && in_globs("/etc/containers/systemd/*,/run/containers/systemd/*,"
				     "/usr/share/containers/systemd/*",
				     full))
		return "root";
	return account ? text("%s", account->pw_name) : NULL;
}
