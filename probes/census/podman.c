/*
 * Probes Podman's version and configuration. `podman info` is avoided because it would create the
 * storage and start a pause process.
 */
#include "probes/census/podman.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>

#include "lib/child.h"
#include "lib/number.h"
#include "lib/write.h"
#include "probes/account-files.h"
#include "probes/files/manager-environment.h"
#include "probes/probe.h"

static struct child *child;
static const char *scratch;

/*
 * Returns a new array of the directories where Podman looks for OCI runtimes and helper programs.
 * $BINDIR stands for the directory of the podman binary.
 */
static json_t *program_directories(const struct podman_call *call, const json_t *settings)
{
	json_auto_t *listed = j_split(
		"/usr/bin /usr/sbin /usr/local/bin /usr/local/sbin /sbin /bin /usr/libexec/podman "
		"/usr/lib/podman /usr/local/libexec/podman /usr/local/lib/podman "
		"/run/current-system/sw/bin /run/wrappers/bin $BINDIR/../libexec/podman",
		" ");
	const char *podman = real_path(either(find_in_path("podman"), ""));
	json_t *directories = json_array();

	json_array_extend(listed, j_get(settings, "helper_directories"));
	j_add_str(listed, j_str(call->environment, "CONTAINERS_HELPER_BINARY_DIR"));
	J_FOREACH_STR(directory, listed) {
		const char *rest = startswith(directory, "$BINDIR");

		j_add_str(directories,
			  rest && podman ? text("%s%s", path_parent(podman), rest) : directory);
	}
	return directories;
}

static bool is_file(const char *path)
{
	struct stat st;

	return stat(path, &st) == 0 && !S_ISDIR(st.st_mode);
}

static bool is_installed(const json_t *settings, const json_t *directories, const char *program)
{
	if (*program == '/')
		return is_file(program);
	J_FOREACH_STR(path, json_object_get(j_get(settings, "program_paths"), program))
		if (is_file(path))
			return true;
	J_FOREACH_STR(directory, directories)
		if (is_file(text("%s/%s", directory, program)))
			return true;
	return find_in_path(program);
}

static const char *default_runtime(const json_t *installed)
{
	if (j_has(installed, "crun"))
		return "crun";
	return j_has(installed, "runc") ? "runc" : NULL;
}

void podman_describe(json_t *podman, const struct podman_call *call)
{
	static const char *const programs[] = { "crun", "runc", "newuidmap", "pasta",
						"slirp4netns" };
	static const char *const copied[] = { "runtime_source", "label",	   "netns",
					      "network_helper", "cdi_directories", "config_error" };
	AS_ACCOUNT(call->user);
	json_auto_t *settings = containers_conf_read(call);
	json_auto_t *directories = program_directories(call, settings), *installed = json_array();
	const char *runtime = j_str(settings, "runtime");

	FOREACH_ROW(program, programs)
		if (is_installed(settings, directories, *program))
			j_add_str(installed, *program);
	j_set(podman, "programs", installed);
	if (!json_object_get(settings, "runtime") || streq(runtime, ""))
		runtime = default_runtime(installed);
	j_set_str(podman, "runtime", path_name(runtime));
	/*
	 * Leave runtime_installed unknown for other OCI runtimes, such as kata, because Podman has
	 * separate search paths for them.
	 */
	j_set_null(podman, "runtime_installed");
	if (startswith(runtime, "/") || in_words("crun runc", runtime))
		j_set_bool(podman, "runtime_installed",
			   is_installed(settings, directories, runtime));
	FOREACH_ROW(key, copied)
		j_set(podman, *key, j_get(settings, *key));
}

struct podman_caller podman_caller_for(const json_t *account, json_t *env)
{
	const char *user = either(j_str(account, "user"), "root");
	int64_t uid = account ? j_int(account, "uid") : 0;
	const char *runtime = text("/run/user/%" PRId64, uid);

	if (uid == geteuid())
		return (struct podman_caller){ 0 };
	if (geteuid() != 0)
		return (struct podman_caller){
			NULL, "other-account",
			text("only user %s%s can run Podman for that account", user,
			     uid ? " or root" : "")
		};
	/*
	 * Without /run/user/UID, Podman would choose another runtime directory and record it
	 * permanently in the account's database.
	 */
	if (!path_exists(runtime))
		return (struct podman_caller){
			NULL, "no-session",
			text("user %s has no %s; log in as that user or enable lingering", user,
			     runtime)
		};
	j_set_str(env, "HOME", j_str(account, "home"));
	j_set_str(env, "USER", user);
	j_set_str(env, "PATH", getenv("PATH"));
	j_set_str(env, "XDG_RUNTIME_DIR", runtime);
	return (struct podman_caller){ account };
}

/*
 * Returns the environment that Podman gets in the service. The gate (the ExecStartPre= check) runs
 * inside the service, so there this process's own environment applies.
 */
static json_t *service_environment(const struct probe_options *options)
{
	json_t *environment = manager_environment(options->user);

	for (char **variable = environ; options->in_service && *variable; variable++)
		environment_assign(environment, *variable);
	return environment;
}

static void start_version(const char *program, double timeout)
{
	static const char *const homes[] = { "HOME",	       "XDG_CONFIG_HOME", "XDG_DATA_HOME",
					     "XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "TMPDIR" };
	json_auto_t *argv = json_pack("[os]", j_string(program), "--version");
	json_auto_t *env = json_object();

	/* Even `podman --version` creates directories in $HOME, so give it a temporary home. */
	hold_signals();
	scratch = scratch_create();
	if (!scratch) {
		probe_failed("cannot create a temporary directory: %s", strerror(errno));
		release_signals();
		return;
	}
	FOREACH_ROW(variable, homes)
		j_set_str(env, *variable, scratch);
	child = child_start(&(struct child_spec){
		.label = "podman --version", .timeout = timeout, .argv = argv, .env = env });
}

/*
 * Reads podman-compose's version from its Python source, because `podman-compose --version` would
 * run Podman.
 */
static const char *compose_version(const char *program)
{
	const char *prefix = path_parent(path_parent(program)), *version = NULL;
	glob_t found = { 0 };

	glob(text("{%s,%s/lib/python3*/{site,dist}-packages/podman_compose.py}", program, prefix),
	     GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && !version; i++) {
		_cleanup_free_ char *source = read_file(found.gl_pathv[i], TEXT_FILE_MAX);

		version = version_in_name(source ? strstr(source, "\n__version__") : NULL,
					  "\n__version__ = \"");
	}
	globfree(&found);
	return version;
}

static void describe_compose(json_t *podman)
{
	const char *program = real_path(either(find_in_path("podman-compose"), ""));

	j_set_bool(podman, "compose_installed", program);
	j_set_str(podman, "compose_version", program ? compose_version(program) : NULL);
}

static void podman_start(json_t *census, const struct probe_options *options)
{
	json_t *podman = j_object(census, "podman");
	const char *program = find_in_path("podman");

	child = NULL;
	j_set_bool(podman, "installed", program);
	j_set_null(podman, "version");
	if (!program)
		probe_skipped("Podman is not installed");
	else if (!options->skip_podman_version)
		start_version(program, options->timeout);
}

static void finish_version(json_t *podman)
{
	const char *problem = child_wait(child);
	const char *version = version_in_name(child->out.data, "podman version ");

	scratch_remove(scratch);
	release_signals();
	j_set_str(podman, "version", version);
	if (problem || !version)
		probe_child_failed(child, either(problem, "printed no version"));
}

static void podman_finish(json_t *census, const struct probe_options *options)
{
	json_auto_t *environment = service_environment(options);
	json_t *podman = j_object(census, "podman");

	if (child)
		finish_version(podman);
	if (probe_wants_docker())
		describe_compose(podman);
	podman_describe(podman, &(struct podman_call){ options->user, j_str(podman, "version"),
						       environment });
}

const struct probe podman_probe = { "podman", podman_start, podman_finish };
