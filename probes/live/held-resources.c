#include "probes/live/held-resources.h"

#include <inttypes.h>

#include "lib/file.h"
#include "lib/number.h"
#include "probes/proc/process.h"

#define DELETED " (deleted)"
#define LIBCUDA "/libcuda.so."
#define MAPS_MAX (16 * MIB)

static void note_gone_node(const struct open_file *file, void *nodes)
{
	if (in_globs("/dev/dri/*" DELETED ",/dev/accel/*" DELETED ",/dev/nvidia[0-9]*" DELETED,
		     file->target))
		j_add_once(nodes, text("%.*s", (int)(strlen(file->target) - strlen(DELETED)),
				       file->target));
}

static const char *loaded_libcuda(int64_t pid)
{
	_cleanup_free_ char *maps = read_file(text("/proc/%" PRId64 "/maps", pid), MAPS_MAX);
	const char *version = maps ? version_in_name(strstr(maps, LIBCUDA), LIBCUDA) : NULL;

	/*
	 * Ignore a CUDA compat library, which comes from the image, and WSL2's libcuda, whose name
	 * has no driver version.
	 */
	return contains(maps, "/compat" LIBCUDA) || leading_number(version) <= 1 ? NULL : version;
}

json_t *held_resources_observe(const json_t *pids, bool nvidia)
{
	json_t *seen = json_object();
	int64_t bytes = UNKNOWN;

	j_set_bool(seen, "hidden",
		   process_walk_files(pids, note_gone_node, j_array(seen, "gone_nodes")) > 0 ||
			   json_array_size(pids) == 0);
	J_FOREACH(pid, pids) {
		json_auto_t *process = json_object();

		process_describe(process, j_int(pid, ""));
		bytes = add_known(bytes, j_int(process, "host_bytes"));
		if (nvidia && !j_get(seen, "libcuda"))
			j_set_str(seen, "libcuda", loaded_libcuda(j_int(pid, "")));
	}
	j_set_int(seen, "host_bytes", bytes);
	return seen;
}

int64_t file_changed_at(const char *path)
{
	struct stat st;

	return stat(path, &st) < 0 ? UNKNOWN : st.st_ctime;
}

bool file_was_replaced(const char *path, int64_t since, int64_t pid, const char *inside)
{
	struct stat now, held;

	if (stat(path, &now) < 0 || !S_ISREG(now.st_mode))
		return false;
	if (stat(text("/proc/%" PRId64 "/root%s", pid, inside), &held) == 0 &&
	    held.st_ino != now.st_ino)
		return true;
	return since >= 0 && now.st_mtime > since && now.st_ctime > since;
}
