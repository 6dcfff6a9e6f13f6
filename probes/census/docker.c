/* Probes Docker: reads its configuration files, and queries the daemon through the client. */
#include "lib/number.h"
#include "lib/pool.h"
#include "probes/account-files.h"
#include "probes/census/docker-endpoint.h"
#include "probes/census/podman.h"
#include "probes/probe.h"
#include "probes/proc/cgroup.h"

#define COMPOSE_VERSION "compose|version|--short"

static struct docker_endpoint endpoint;
static struct child *info, *listing, *compose;

static struct child *start_client(const char *words, struct child_spec spec)
{
	struct client client = docker_client(&endpoint);

	return client_start_batch(&client, pool_json(j_split(words, "|")), spec);
}

static struct child *ask(const char *words, const struct probe_options *options)
{
	return start_client(words, (struct child_spec){ .timeout = options->timeout });
}

/* Records the units that docker.service's drop-ins list in After=. */
static void read_ordering(json_t *docker)
{
	json_auto_t *directories = j_split("/etc/systemd/system/docker.service.d", " ");
	json_auto_t *paths = endpoint.rootless ? NULL : account_dropins(directories);

	j_array(docker, "after");
	J_FOREACH_STR(path, paths) {
		_cleanup_free_ char *content = read_file(path, TEXT_FILE_MAX);

		FOREACH_LINE(line, content) {
			json_auto_t *units = j_split(startswith(strip(line), "After="), " \t");

			json_array_extend(j_array(docker, "after"), units);
		}
	}
}

static void read_configuration(json_t *docker, const char *user)
{
	AS_ACCOUNT(endpoint.rootless ? user : NULL);
	_cleanup_free_ char *content = account_read_file(endpoint.config, TEXT_FILE_MAX);
	json_auto_t *config = content ? json_loads(content, 0, NULL) : NULL;
	const char *mode = *either(j_str(config, "userns-remap"), "") ? "userns-remap" : "rootful";

	j_set_str(docker, "mode", endpoint.rootless ? "rootless" : mode);
	j_set_bool(docker, "rootless", endpoint.rootless);
	j_set_str(docker, "edition", endpoint.snap ? "snap" : "engine");
	j_set_str(docker, "config", endpoint.config);
	j_set_str(docker, "publish_address", j_str(config, "ip"));
	J_FOREACH_STR(directory, j_get(config, "cdi-spec-dirs"))
		j_add_str(j_array(docker, "cdi_directories"), directory);
}

static void docker_start(json_t *census, const struct probe_options *options)
{
	json_t *docker = j_object(census, "docker");

	endpoint = docker_endpoint_find(options->user);
	info = listing = compose = NULL;
	j_set_bool(docker, "installed", endpoint.program);
	j_set_null(docker, "version");
	if (!endpoint.program) {
		probe_skipped("Docker is not installed");
		return;
	}
	read_configuration(docker, options->user);
	read_ordering(docker);
	if (!probe_wants_docker())
		return;
	/*
	 * "docker info" also reports Compose's version, so ask Compose separately only if "docker
	 * info" will not be run.
	 */
	compose = endpoint.obstacle ? ask(COMPOSE_VERSION, options) : NULL;
	j_set_str(docker, "error", endpoint.obstacle);
	j_set_bool(docker, "denied", endpoint.denied);
	if (endpoint.stopped)
		j_set_bool(docker, "running", false);
	if (endpoint.obstacle) {
		probe_skipped("Docker was not queried: %s", endpoint.obstacle);
		return;
	}
	info = ask("info|--format|{{json .}}", options);
	/* "docker ps" waits for a free CPU, because "docker info" takes three times as long. */
	listing = start_client("ps|--no-trunc|--format|{{.ID}} {{.Names}} {{.Ports}}",
			       (struct child_spec){ .timeout = options->timeout, .yields = true });
}

static bool has_security_option(const json_t *answer, const char *name)
{
	return j_has(j_get(answer, "SecurityOptions"), text("name=%s", name));
}

static void read_mode(json_t *docker, const json_t *answer)
{
	bool rootless = has_security_option(answer, "rootless");

	j_set_bool(docker, "rootless", rootless);
	j_set_str(docker, "mode", rootless ? "rootless" : "rootful");
	if (has_security_option(answer, "userns")) {
		j_set_str(docker, "mode", "userns-remap");
		/* With userns-remap, Docker's data directory is named UID.GID. */
		j_set_int(docker, "remap_uid",
			  leading_number(path_name(j_str(answer, "DockerRootDir"))));
	}
	j_set_bool(docker, "label", has_security_option(answer, "selinux"));
}

static void read_desktop(json_t *docker, const struct probe_options *options)
{
	struct child *platform = ask("version|--format|{{.Server.Platform.Name}}", options);

	j_set_str(docker, "edition", "desktop");
	if (!child_wait(platform))
		j_set_str(docker, "desktop_version",
			  version_in_name(platform->out.data, "Docker Desktop "));
}

/* Returns where the daemon keeps its images, or NULL if that is not on this host's own disks. */
static const char *image_directory(const json_t *answer)
{
	if (!startswith(endpoint.address, "unix://") ||
	    j_is(answer, "OperatingSystem", "Docker Desktop"))
		return NULL;
	/* With containerd's image store, the images are outside Docker's own directory. */
	J_FOREACH(pair, j_get(answer, "DriverStatus"))
		if (contains(j_at(pair, 1), "io.containerd.snapshotter") &&
		    startswith(j_str(answer, "Containerd.Address"), "/run/containerd/"))
			return path_exists("/var/lib/containerd") ? "/var/lib/containerd" : NULL;
	return j_str(answer, "DockerRootDir");
}

static void read_answer(json_t *docker, const json_t *answer, const struct probe_options *options)
{
	const char *name;
	json_t *runtime;
	struct stat st;

	j_set_bool(docker, "running", true);
	j_set_str(docker, "version", j_str(answer, "ServerVersion"));
	j_set_str(docker, "default_runtime", j_str(answer, "DefaultRuntime"));
	j_set_str(docker, "cgroup_driver", j_str(answer, "CgroupDriver"));
	j_set_str(docker, "image_directory", image_directory(answer));
	j_array(docker, "runtimes");
	json_object_foreach(j_get(answer, "Runtimes"), name, runtime)
		j_add_str(j_array(docker, "runtimes"), name);
	/* The daemon reports no CDI directories while CDI is disabled. */
	json_array_clear(j_array(docker, "cdi_directories"));
	J_FOREACH_STR(directory, j_get(answer, "CDISpecDirs"))
		j_add_str(j_array(docker, "cdi_directories"), directory);
	j_set_int(docker, "start_time", stat(endpoint.pid_file, &st) < 0 ? UNKNOWN : st.st_mtime);
	read_mode(docker, answer);
	if (j_is(answer, "OperatingSystem", "Docker Desktop"))
		read_desktop(docker, options);
}

static const char *container_cgroup(const json_t *census, const char *id)
{
	const char *manager =
		cgroup_of_manager(endpoint.rootless ? (uid_t)j_int(census, "service.uid") : 0);
	const char *choices[] = { text("%s/docker-%s.scope", manager, id),
				  text("%s/user.slice/docker-%s.scope", manager, id),
				  text("/docker/%s", id) };

	FOREACH_ROW(cgroup, choices)
		if (path_exists(cgroup_directory(*cgroup)))
			return *cgroup;
	return NULL;
}

/*
 * Parses a line of "docker ps", such as "ID NAME 127.0.0.1:80->80/tcp, [::]:81-82->81-82/tcp,
 * 83/tcp".
 */
static void read_container(json_t *census, const char *line)
{
	json_auto_t *words = j_split(line, " ");
	const char *cgroup = container_cgroup(census, j_at(words, 0));
	json_t *container = j_add_object(j_array(j_get(census, "docker"), "containers"));

	j_set_str(container, "name", either(j_at(words, 1), ""));
	j_set_str(container, "cgroup", cgroup);
	j_set_int(container, "anon_bytes", cgroup ? cgroup_anon_bytes(cgroup) : UNKNOWN);
	j_array(container, "ports");
	J_FOREACH_STR(word, words)
		if (in_globs("*:[0-9]*->*", word))
			json_array_append_new(j_array(container, "ports"),
					      json_integer(leading_number(strrchr(word, ':') + 1)));
}

static const char *version_of(const char *output)
{
	output = either(startswith(output, "v"), output);
	return leading_number(output) < 0 ? NULL :
					    text("%.*s", (int)strcspn(output, " \n"), output);
}

static const char *printed_version(struct child *child)
{
	return child_wait(child) ? NULL : version_of(child->out.data);
}

/*
 * Records the version of Compose: of Docker's plugin or, without that, of the standalone
 * docker-compose, which Podman can use too.
 */
static void read_compose(json_t *docker, const json_t *answer, const struct probe_options *options)
{
	const char *version = version_of(
		j_str(j_find(j_get(answer, "ClientInfo.Plugins"), "Name", "compose"), "Version"));

	if (info && !version && !j_get(answer, "ClientInfo.Plugins") && info->end == CHILD_EXITED)
		compose = ask(COMPOSE_VERSION, options);
	version = compose ? printed_version(compose) : version;

	const char *program = version ? NULL : find_in_path("docker-compose");

	if (compose ? compose->end == CHILD_EXITED : answer != NULL)
		j_set_bool(docker, "compose_plugin", version);
	if (program) {
		json_auto_t *argv = json_pack("[oss]", j_string(program), "version", "--short");

		version = printed_version(child_start(&(struct child_spec){
			.label = "docker-compose", .timeout = options->timeout, .argv = argv }));
	}
	j_set_str(docker, "compose_version", version);
}

static void docker_finish(json_t *census, const struct probe_options *options)
{
	json_t *docker = j_object(census, "docker");
	json_auto_t *answer = probe_result(info);

	if (probe_wants_docker())
		read_compose(docker, answer, options);
	if (*either(j_str(answer, "ServerVersion"), ""))
		read_answer(docker, answer, options);
	else if (info)
		j_set_str(docker, "error",
			  either(j_at(j_get(answer, "ServerErrors"), 0),
				 "the Docker daemon did not respond"));
	if (listing && !child_wait(listing)) {
		j_array(docker, "containers");
		FOREACH_LINE(line, listing->out.data)
			read_container(census, line);
	}
	if (endpoint.program && !j_has(options->skip, "cdi"))
		json_object_set_new(
			docker, "cdi",
			cdi_read_specs(docker, endpoint.rootless ? options->user : NULL));
}

const struct probe docker_probe = { "docker", docker_start, docker_finish };
