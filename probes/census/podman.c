/* Podman's version and runtime. `podman info` would create storage and a pause process. */
#include <errno.h>
#include <pwd.h>

#include "lib/child.h"
#include "lib/file.h"
#include "lib/number.h"
#include "lib/write.h"
#include "probes/probe.h"

static struct child *child;
static const char *scratch;

/* Where Podman looks for its runtimes and helpers. */
static bool is_installed(const char *program)
{
	static const char *const dirs[] = {
		"/usr/bin",
		"/usr/sbin",
		"/usr/local/bin",
		"/usr/local/sbin",
		"/sbin",
		"/bin",
		"/run/current-system/sw/bin",
		"/usr/libexec/podman",
		"/usr/lib/podman",
	};

	FOREACH_ROW(dir, dirs)
		if (path_exists(text("%s/%s", *dir, program)))
			return true;
	return find_in_path(program);
}

/* The value of runtime in the [engine] table of a containers.conf. */
static const char *configured_runtime(char *content)
{
	const char *table = "", *runtime = NULL;

	if (startswith(content, "\xef\xbb\xbf"))
		content += 3;
	FOREACH_LINE(line, content) {
		json_auto_t *words = j_split(line, " \t\r=\"'[]#");
		const char *key = j_at(words, 0), *start = strip(line);

		if (*start == '[')
			table = text("%s.", either(key, ""));
		else if (*start != '#' && j_at(words, 1) &&
			 streq(text("%s%s", table, key), "engine.runtime"))
			runtime = text("%s", j_at(words, 1));
	}
	return runtime;
}

static void read_configuration(json_t *podman, const char *path)
{
	json_auto_t *files = list_directory(text("%s.d", path), "*.conf");

	json_array_insert_new(files, 0, j_string(path));
	J_FOREACH_STR(file, files) {
		_cleanup_free_ char *content = read_file(file, TEXT_FILE_MAX);
		bool unreadable = !content && errno != ENOENT && errno != ENOTDIR;
		const char *runtime = configured_runtime(content);

		/*
		 * An unreadable file, as in another user's home, may set the runtime, which is then
		 * unknown.
		 */
		if (unreadable || runtime) {
			j_set_str(podman, "runtime", path_name(runtime));
			j_set_str(podman, "runtime_source", file);
		}
	}
}

static void read_runtime(json_t *podman, const char *user)
{
	static const char *const programs[] = { "crun", "runc", "newuidmap", "pasta",
						"slirp4netns" };
	const struct passwd *account = getpwnam(either(user, "root"));
	json_t *installed = j_array(podman, "programs");

	FOREACH_ROW(program, programs)
		if (is_installed(*program))
			j_add_str(installed, *program);
	if (j_has(installed, "crun"))
		j_set_str(podman, "runtime", "crun");
	else
		j_set_str(podman, "runtime", j_has(installed, "runc") ? "runc" : NULL);
	j_set_null(podman, "runtime_source");
	read_configuration(podman, "/usr/share/containers/containers.conf");
	read_configuration(podman, "/etc/containers/containers.conf");
	if (user && account)
		read_configuration(podman,
				   text("%s/.config/containers/containers.conf", account->pw_dir));
}

static void start_version(const char *program, double timeout)
{
	static const char *const homes[] = { "HOME",	       "XDG_CONFIG_HOME", "XDG_DATA_HOME",
					     "XDG_CACHE_HOME", "XDG_RUNTIME_DIR", "TMPDIR" };
	json_auto_t *argv = json_pack("[os]", j_string(program), "--version");
	json_auto_t *env = json_object();

	/* Even `podman --version` creates directories in its home, so it gets a temporary one. */
	hold_signals();
	scratch = scratch_create();
	if (!scratch) {
		probe_failed("cannot make a scratch directory: %s", strerror(errno));
		release_signals();
		return;
	}
	FOREACH_ROW(variable, homes)
		j_set_str(env, *variable, scratch);
	child = child_start(&(struct child_spec){
		.label = "podman --version", .timeout = timeout, .argv = argv, .env = env });
}

static void podman_start(json_t *census, const struct probe_options *options)
{
	json_t *podman = j_object(census, "podman");
	const char *program = find_in_path("podman");

	child = NULL;
	j_set_bool(podman, "installed", program);
	j_set_null(podman, "version");
	read_runtime(podman, options->user);
	if (!program)
		probe_skipped("Podman is not installed");
	else if (!options->spare_podman)
		start_version(program, options->timeout);
}

static void podman_finish(json_t *census, const struct probe_options *options)
{
	if (!child)
		return;

	const char *problem = child_wait(child);
	const char *version = version_in_name(child->out.data, "podman version ");

	scratch_remove(scratch);
	release_signals();
	j_set_str(j_object(census, "podman"), "version", version);
	if (problem || !version)
		probe_child_failed(child, either(problem, "printed no version"));
}

const struct probe podman_probe = { "podman", podman_start, podman_finish };
