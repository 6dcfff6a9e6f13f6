#include "probes/live/inspect.h"

#include <time.h>

#include "lib/formats/run-line.h"
#include "lib/pool.h"
#include "probes/account-files.h"
#include "probes/census/docker-endpoint.h"
#include "probes/proc/process.h"
#include "probes/runtime-client.h"

static void add_word(json_t *words, const char *value)
{
	if (value)
		j_set_str(j_add_object(words), "value", value);
}

static void add_option(json_t *words, const char *option, const char *value)
{
	if (value && *value)
		add_word(words, text("--%s=%s", option, value));
}

static void add_request(json_t *words, const json_t *request)
{
	const json_t *ids = j_get(request, "DeviceIDs");
	const char *driver = either(j_str(request, "Driver"), "");
	const char *which = j_get(request, "Count") && j_int(request, "Count") < 0 ?
				    "all" :
				    j_show(request, "Count");

	if (streq(driver, "cdi")) {
		J_FOREACH_STR(name, ids)
			add_option(words, "device", name);
		return;
	}
	if (json_array_size(ids) > 0)
		which = text("\"device=%s\"", j_join(ids, ","));
	add_option(words, "gpus",
		   text("%s%s%s,\"capabilities=%s\"", which, *driver ? ",driver=" : "", driver,
			j_join(json_array_get(j_get(request, "Capabilities"), 0), ",")));
}

static void add_devices(json_t *words, const json_t *settings)
{
	J_FOREACH(request, j_get(settings, "DeviceRequests"))
		add_request(words, request);
	J_FOREACH(device, j_get(settings, "Devices")) {
		const char *source = j_show(device, "PathOnHost"),
			   *mode = j_str(device, "CgroupPermissions");

		/*
		 * A path with colons can only come from Compose's long syntax. Resolve it, because
		 * --device uses colons as separators.
		 */
		if (contains(source, ":"))
			source = either(real_path(source), source);
		add_option(words, "device",
			   text("%s:%s:%s", source, j_show(device, "PathInContainer"),
				mode && *mode ? mode : "rwm"));
	}
}

static void add_ports(json_t *words, const json_t *answer)
{
	bool running = j_true(answer, "State.Running") &&
		       json_object_size(j_get(answer, "NetworkSettings.Ports"));
	const char *inside;
	json_t *bindings;

	/*
	 * A port published on all addresses is listed for both IPv4 and IPv6. Skip the duplicate.
	 */
	json_object_foreach(
		j_get(answer, running ? "NetworkSettings.Ports" : "HostConfig.PortBindings"),
		inside, bindings)
		J_FOREACH(binding, bindings)
			if (J_INDEX(binding) == 0 || !j_is(binding, "HostIp", "::"))
				add_option(words, "publish",
					   text(contains(j_str(binding, "HostIp"), ":") ?
							"[%s]:%s:%s" :
							"%s:%s:%s",
						either(j_str(binding, "HostIp"), ""),
						j_show(binding, "HostPort"), inside));
}

static void add_settings(json_t *words, const json_t *answer)
{
	static const struct {
		const char *path, *option;
	} rows[] = {
		{ "Config.Env", "env" },
		{ "HostConfig.DeviceCgroupRules", "device-cgroup-rule" },
		{ "HostConfig.GroupAdd", "group-add" },
		{ "HostConfig.NetworkMode", "network" },
		{ "HostConfig.RestartPolicy.Name", "restart" },
		{ "HostConfig.SecurityOpt", "security-opt" },
		{ "HostConfig.UsernsMode", "userns" },
	};
	const char *name;
	json_t *value;

	FOREACH_ROW(row, rows) {
		add_option(words, row->option, j_str(answer, row->path));
		J_FOREACH_STR(item, j_get(answer, row->path))
			add_option(words, row->option, item);
	}
	add_option(words, "runtime",
		   either(j_str(answer, "OCIRuntime"), j_str(answer, "HostConfig.Runtime")));
	add_word(words, j_true(answer, "HostConfig.Privileged") ? "--privileged" : NULL);
	json_object_foreach(j_get(answer, "Config.Labels"), name, value)
		add_option(words, "label", text("%s=%s", name, j_show(value, "")));
	json_object_foreach(j_get(answer, "Config.Annotations"), name, value)
		add_option(words, "annotation", text("%s=%s", name, j_show(value, "")));
	J_FOREACH(mount, j_get(answer, "Mounts"))
		if (j_is(mount, "Type", "bind") && !contains(j_str(mount, "Source"), ","))
			add_option(words, "mount",
				   text("type=bind,source=%s,target=%s", j_show(mount, "Source"),
					j_show(mount, "Destination")));
	add_devices(words, j_get(answer, "HostConfig"));
	add_ports(words, answer);
	add_option(words, "entrypoint", j_str(answer, "Path"));
	add_word(words, j_show(answer, "Config.Image"));
	J_FOREACH_STR(argument, j_get(answer, "Args"))
		add_word(words, argument);
}

/* Parses an RFC 3339 time, with optional fraction, into seconds since the epoch, or UNKNOWN. */
static int64_t time_of(const char *s)
{
	struct tm parts = { 0 }, zone = { 0 };
	const char *rest = s ? strptime(s, "%Y-%m-%dT%H:%M:%S", &parts) : NULL;

	if (!rest || !strptime(rest + strspn(rest, ".0123456789"), "%z", &zone))
		return UNKNOWN;
	return max64(timegm(&parts) - zone.tm_gmtoff, UNKNOWN);
}

/*
 * The pid is recorded only if that process belongs to the container. With Docker Desktop the pid
 * comes from a virtual machine, and names an unrelated process on this host.
 */
void container_read_state(json_t *state, const json_t *answer)
{
	static const struct {
		const char *key, *name;
	} labels[] = {
		{ "project", "com.docker.compose.project" },
		{ "service", "com.docker.compose.service" },
		{ "files", "com.docker.compose.project.config_files" },
		{ "unit", "PODMAN_SYSTEMD_UNIT" },
		{ "engine", "io.tts-preflight.engine" },
	};
	int64_t pid = j_int(answer, "State.Pid");
	const char *error = j_str(answer, "State.Error"), *id = j_show(answer, "Id");

	j_set_bool(state, "running", j_true(answer, "State.Running"));
	FOREACH_ROW(label, labels)
		j_set(state, label->key,
		      json_object_get(j_get(answer, "Config.Labels"), label->name));
	j_set_str(state, "name", path_name(j_show(answer, "Name")));
	j_set_int(state, "exit_code", j_int(answer, "State.ExitCode"));
	j_set_bool(state, "oom_killed", j_true(answer, "State.OOMKilled"));
	j_set_int(state, "restarts", j_int(answer, "RestartCount"));
	j_set_int(state, "created", time_of(j_str(answer, "Created")));
	j_set_int(state, "started", time_of(j_str(answer, "State.StartedAt")));
	j_set_str(state, "started_at",
		  j_get(state, "started") ? j_str(answer, "State.StartedAt") : NULL);
	j_set_str(state, "status", j_str(answer, "State.Status"));
	j_set_bool(state, "unhealthy", j_is(answer, "State.Health.Status", "unhealthy"));
	j_set_str(state, "error", error && *error ? error : NULL);
	if (pid > 0 && (contains(process_read(pid, "cgroup"), id) ||
			contains(process_read(pid, "mountinfo"), id)))
		j_set_int(state, "pid", pid);
}

static void add_container(json_t *containers, const json_t *answer, const char *runtime,
			  const char *owner)
{
	const json_t *typed = j_get(answer, "Config.CreateCommand");
	const char *name = path_name(j_show(answer, "Name"));
	struct run_line line = run_line_find(typed);
	json_t *parsed = j_add_object(containers), *words = j_array(parsed, "words");

	j_set_str(parsed, "format", "command");
	j_set_str(parsed, "runtime", runtime);
	j_set_str(parsed, "owner", owner);
	j_set_str(parsed, "file", text("container %s", name));
	container_read_state(j_object(parsed, "state"), answer);
	add_option(words, "name", name);
	add_option(words, "user", j_str(answer, "Config.User"));
	/* Prefer the recorded command line, because rootless Podman does not list devices. */
	if (streq(line.verb, "run")) {
		for (size_t i = line.rest; i < json_array_size(typed); i++)
			add_word(words, j_at(typed, i));
		return;
	}
	j_set_bool(parsed, "through_api", true);
	j_set_bool(parsed, "hides_devices", streq(runtime, "podman") && !streq(owner, "root"));
	add_settings(words, answer);
}

json_t *containers_inspect(const struct inspection *how, const json_t *names,
			   const char **ret_problem)
{
	static const char *const runtimes[] = { "podman", "docker" };
	json_auto_t *words = j_split("container inspect --", " "), *problems = json_array();

	json_array_extend(words, (json_t *)names);
	FOREACH_ROW(runtime, runtimes) {
		if (how->runtime ? !streq(how->runtime, *runtime) : !find_in_path(*runtime))
			continue;

		struct client client = client_for(*runtime, pool_json(account_describe(how->user)));
		struct child *child =
			client.problem ?
				NULL :
				client_start(&client, words,
					     (struct child_spec){ .timeout = how->timeout });
		const char *problem = child ? child_wait(child) : client.problem;

		json_auto_t *answers = child ? json_loads(child->out.data, 0, NULL) : NULL;
		if (json_array_size(answers) > 0) {
			json_t *containers = json_array();

			*ret_problem = NULL;
			J_FOREACH(answer, answers)
				add_container(containers, answer, *runtime,
					      either(how->user, "root"));
			return containers;
		}
		j_add_str(problems, json_is_array(answers) ?
					    text("%s " NO_SUCH_CONTAINER, *runtime) :
					    text("%s could not be queried: %s", *runtime,
						 either(problem, "it printed no JSON")));
	}
	*ret_problem = j_at(problems, 0) ? j_join(problems, "; ") :
					   "neither Docker nor Podman is installed";
	return NULL;
}

bool runtime_has_storage(const struct inspection *how)
{
	const json_t *account = pool_json(account_describe(how->user));
	struct docker_endpoint endpoint = streq(how->runtime, "docker") ?
						  docker_endpoint_find(how->user) :
						  (struct docker_endpoint){ 0 };

	if (streq(how->runtime, "docker"))
		return endpoint.program && !endpoint.stopped;
	if (!account)
		return find_in_path("podman") &&
		       (path_exists("/var/lib/containers/storage") || path_exists("/run/libpod"));
	return find_in_path("podman") &&
	       (path_exists(text("%s/.local/share/containers/storage", j_show(account, "home"))) ||
		path_exists(text("/run/user/%s/libpod", j_show(account, "uid"))));
}

json_t *containers_list(const struct inspection *how, const char **ret_problem)
{
	const json_t *account = pool_json(account_describe(how->user));
	json_auto_t *words = j_split("ps --all --format {{.Names}}", " ");

	*ret_problem = NULL;
	if (!runtime_has_storage(how)) {
		if (streq(how->runtime, "docker") && docker_endpoint_find(how->user).program)
			*ret_problem = "the Docker daemon is not running";
		return NULL;
	}

	struct client client = client_for(how->runtime, account);

	*ret_problem = client.problem;
	if (client.problem)
		return NULL;

	struct child *child =
		client_start(&client, words, (struct child_spec){ .timeout = how->timeout });

	*ret_problem = child_wait(child);
	return *ret_problem ? NULL : j_split(child->out.data, "\n");
}

struct child *container_log(const struct inspection *how, const json_t *state, int lines)
{
	struct client client = client_for(how->runtime, pool_json(account_describe(how->user)));
	json_auto_t *words =
		json_pack("[s o o s o]", "logs", j_string(text("--tail=%d", lines)),
			  j_string(text("--since=%s", either(j_str(state, "started_at"), "1"))),
			  "--", j_string(j_show(state, "name")));

	return client_start(&client, words,
			    (struct child_spec){ .timeout = how->timeout, .one_stream = true });
}
