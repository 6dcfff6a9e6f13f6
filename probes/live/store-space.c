#include "probes/live/store-space.h"

#include <errno.h>
#include <sys/statvfs.h>

#include "lib/formats/toml.h"
#include "lib/pool.h"
#include "probes/account-files.h"
#include "probes/census/docker-endpoint.h"
#include "probes/live/runtime-query.h"

static const char *docker_directory(const struct inspection *how)
{
	const struct docker_endpoint endpoint = docker_endpoint_find(how->user);
	const char *problem;

	if (endpoint.obstacle || !startswith(endpoint.address, "unix://"))
		return NULL;

	const struct child *child = runtime_query_wait(
		how, pool_json(j_split("info|--format|{{json .}}", "|")), NULL, &problem);
	const json_t *info = child ? pool_json(json_loads(child->out.data, 0, NULL)) : NULL;

	if (j_is(info, "OperatingSystem", "Docker Desktop"))
		return NULL;
	/* With containerd's image store, the images are outside Docker's own directory. */
	J_FOREACH(pair, j_get(info, "DriverStatus"))
		if (contains(j_at(pair, 1), "io.containerd.snapshotter") &&
		    startswith(j_str(info, "Containerd.Address"), "/run/containerd/"))
			return path_exists("/var/lib/containerd") ? "/var/lib/containerd" : NULL;
	return j_str(info, "DockerRootDir");
}

static const json_t *storage_settings(const char *path)
{
	_cleanup_free_ char *content = account_read_file(path, TEXT_FILE_MAX);
	struct toml_error error;

	return content ? j_get(pool_json(toml_parse(content, &error)), "storage") : NULL;
}

/*
 * Finds Podman's storage directory from storage.conf. "podman info" would report it, but also
 * creates the storage and starts a pause process.
 */
static const char *podman_directory(const struct inspection *how)
{
	const char *home = j_str(pool_json(account_describe(how->user)), "home");
	const json_t *system = storage_settings("/etc/containers/storage.conf") ?:
				       storage_settings("/usr/share/containers/storage.conf");

	if (!how->user)
		return either(j_str(system, "graphroot"), "/var/lib/containers/storage");
	if (!home)
		return NULL;

	AS_ACCOUNT(how->user);
	const json_t *own = storage_settings(text("%s/.config/containers/storage.conf", home));
	const char *moved = either(j_str(own, "graphroot"), j_str(system, "rootless_storage_path"));

	if (startswith(moved, "$HOME/"))
		moved = text("%s/%s", home, startswith(moved, "$HOME/"));
	return either(moved, text("%s/.local/share/containers/storage", home));
}

json_t *store_space(const struct inspection *how)
{
	const char *directory =
		streq(how->runtime, "docker") ? docker_directory(how) : podman_directory(how);
	const char *existing = directory;
	struct statvfs space;

	if (!startswith(directory, "/") || contains(directory, "$"))
		return NULL;
	/*
	 * The directory does not exist before the first pull, so use the nearest existing parent.
	 */
	while (statvfs(existing, &space) < 0) {
		if (errno != ENOENT || streq(existing, "/"))
			return NULL;
		existing = path_parent(existing);
	}
	if (space.f_blocks == 0)
		return NULL;

	json_t *result = pool_json(json_object());

	j_set_str(result, "directory", directory);
	j_set_int(result, "free_bytes", (int64_t)(space.f_bavail * space.f_frsize));
	return result;
}
