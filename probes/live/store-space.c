#include "probes/live/store-space.h"

#include <errno.h>
#include <sys/statvfs.h>

#include "lib/formats/toml.h"
#include "lib/pool.h"
#include "probes/account-files.h"
#include "probes/live/runtime-query.h"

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

json_t *store_space(const struct inspection *how, const json_t *census)
{
	const char *directory = streq(how->runtime, "docker") ?
					j_str(census, "docker.image_directory") :
					podman_directory(how);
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
