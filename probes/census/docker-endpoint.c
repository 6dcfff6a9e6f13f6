#include "probes/census/docker-endpoint.h"

#include <errno.h>
#include <pwd.h>

#include "lib/number.h"
#include "lib/pool.h"
#include "probes/account-files.h"
#include "probes/proc/cgroup.h"
#include "probes/proc/process.h"

#define SYSTEM_SOCKET "/run/docker.sock"
#define SHIM_MAX (4 * KIB)

/*
 * True if the "docker" program is really Podman: either a symlink, or the short wrapper script that
 * the podman-docker package installs.
 */
static bool is_podman(const char *program)
{
	_cleanup_free_ char *script = read_file(program, SHIM_MAX);

	return streq(path_name(real_path(program)), "podman") ||
	       (startswith(script, "#!") && contains(script, "/podman "));
}

/* Returns the parsed content of a JSON file, or NULL. The caller owns the result. */
static json_t *read_settings(const char *path)
{
	_cleanup_free_ char *content = account_read_file(path, TEXT_FILE_MAX);

	return content ? json_loads(content, 0, NULL) : NULL;
}

static const char *address_of_context(const char *directory, const char *chosen)
{
	json_auto_t *config = read_settings(text("%s/config.json", directory));
	json_auto_t *contexts = account_list(text("%s/contexts/meta", directory), "*");

	J_FOREACH_STR(context, contexts) {
		json_auto_t *meta = read_settings(text("%s/meta.json", context));

		if (j_is(meta, "Name", either(chosen, j_str(config, "currentContext"))))
			return text("%s", j_show(meta, "Endpoints.docker.Host"));
	}
	return NULL;
}

/*
 * Returns the daemon address that an account's Docker client would use. Another account's
 * environment variables cannot be read, so if that account has a rootless socket, its DOCKER_HOST
 * is assumed to point there.
 */
static const char *find_address(const struct passwd *account)
{
	AS_ACCOUNT(account->pw_uid ? account->pw_name : NULL);
	const char *socket = text("/run/user/%u/docker.sock", account->pw_uid);
	const char *directory = text("%s/.docker", account->pw_dir);
	bool own = account->pw_uid == getuid();
	const char *given = own ? getenv("DOCKER_HOST") : NULL;

	if (given && *given)
		return given;

	const char *address =
		address_of_context(either(own ? getenv("DOCKER_CONFIG") : NULL, directory),
				   own ? getenv("DOCKER_CONTEXT") : NULL);
	if (address)
		return address;
	return path_exists(socket) && (!own || !path_exists(SYSTEM_SOCKET)) ?
		       text("unix://%s", socket) :
		       "unix://" SYSTEM_SOCKET;
}

/*
 * True if the daemon is stopped but docker.socket is listening. Connecting to the socket would then
 * start the daemon.
 */
static bool only_systemd_listens(const struct docker_endpoint *endpoint, const char *socket)
{
	_cleanup_free_ char *pid = read_file(endpoint->pid_file, KIB);

	if (!streq(real_path(socket), real_path(SYSTEM_SOCKET)) ||
	    !(path_exists("/lib/systemd/system/docker.socket") ||
	      path_exists("/etc/systemd/system/docker.socket")))
		return false;
	if (pid && process_read(leading_number(pid), "comm"))
		return false;
	return !path_exists(cgroup_directory("/system.slice/docker.service"));
}

static void find_obstacle(struct docker_endpoint *endpoint)
{
	const char *socket = startswith(endpoint->address, "unix://");

	if (!socket) {
		endpoint->obstacle = "the Docker client is set to use a remote or TCP daemon";
	} else if (contains(real_path(socket), "/podman/")) {
		endpoint->obstacle = "the Docker client is set to use Podman's socket";
	} else if ((!path_exists(socket) && errno == ENOENT) ||
		   only_systemd_listens(endpoint, socket)) {
		endpoint->stopped = true;
		endpoint->obstacle = "the Docker daemon is not running";
	} else if (access(socket, W_OK) < 0) {
		endpoint->denied = true;
		endpoint->obstacle = text("permission denied on the Docker socket %s", socket);
	}
}

struct docker_endpoint docker_endpoint_find(const char *user)
{
	const char *program = find_in_path("docker");
	const struct passwd *found = user ? getpwnam(user) : getpwuid(0);

	if (!program || is_podman(program))
		return (struct docker_endpoint){ .obstacle = "Docker is not installed" };

	/* Copy the entry, because later passwd lookups overwrite what `found` points to. */
	const struct passwd account = { .pw_name = text("%s", either(user, "root")),
					.pw_dir = text("%s", found ? found->pw_dir : "/root"),
					.pw_uid = found ? found->pw_uid : 0 };
	struct docker_endpoint endpoint = { program, find_address(&account), "/run/docker.pid",
					    "/etc/docker/daemon.json" };

	endpoint.rootless = in_globs("unix:///run/user/*/docker.sock", endpoint.address);
	endpoint.snap = !endpoint.rootless && startswith(program, "/snap/");
	if (endpoint.rootless) {
		endpoint.pid_file = text("/run/user/%u/docker.pid", account.pw_uid);
		endpoint.config = text("%s/.config/docker/daemon.json", account.pw_dir);
	} else if (endpoint.snap) {
		endpoint.config = "/var/snap/docker/current/config/daemon.json";
	}
	find_obstacle(&endpoint);
	return endpoint;
}

struct client docker_client(const struct docker_endpoint *endpoint)
{
	return (struct client){ "docker", endpoint->program,
				endpoint->obstacle ? "no-docker" : NULL, endpoint->obstacle,
				.env = pool_json(json_pack("{so sn}", "DOCKER_HOST",
							   j_string(endpoint->address),
							   "DOCKER_CONTEXT")) };
}
