#include "probes/proc/process-tree.h"

#include <inttypes.h>

#include "lib/file.h"
#include "lib/number.h"
#include "probes/proc/cgroup.h"
#include "probes/proc/process.h"

#define ANCESTORS_MAX 64 /* A reused pid can make the chain of parents circular. */

/*
 * Podman's helper processes, which run in the container's unit but are not part of the engine. The
 * open files of some cannot be read even by their own account.
 */
#define PODMAN_HELPERS "conmon,pasta*,passt*,slirp4netns,rootlessport*,fuse-overlayfs,aardvark-dns"

/* Updates the cache of parent pids. Reads only new processes, to keep frequent sampling cheap. */
static void refresh_parents(struct process_tree *tree)
{
	_cleanup_closedir_ DIR *proc = opendir("/proc");
	json_auto_t *known = tree->parents;

	tree->parents = json_object();
	FOREACH_DIRENT(entry, proc) {
		int64_t pid = parse_number(entry->d_name, 10), parent = j_int(known, entry->d_name);

		if (pid > 0 && parent < 0)
			parent = leading_number(field_of(process_read(pid, "status"), "PPid"));
		if (parent >= 0)
			j_set_int(tree->parents, entry->d_name, parent);
	}
}

static bool descends(const struct process_tree *tree, int64_t pid, const json_t *roots)
{
	char key[32];

	for (int i = 0; i < ANCESTORS_MAX && pid > 0 && pid != tree->excluded_pid; i++) {
		if (j_find_int(roots, "", pid))
			return true;
		snprintf(key, sizeof(key), "%" PRId64, pid);
		pid = j_int(tree->parents, key);
	}
	return false;
}

json_t *process_tree_pids(struct process_tree *tree)
{
	json_auto_t *roots = tree->roots ? json_deep_copy(tree->roots) : json_array();
	json_t *members = json_array(), *parent;
	const char *name;

	if (tree->cgroup)
		cgroup_add_pids(roots, tree->cgroup);
	if (!tree->frozen || !tree->parents)
		refresh_parents(tree);
	json_object_foreach(tree->parents, name, parent) {
		int64_t pid = parse_number(name, 10);

		if (!descends(tree, pid, roots))
			continue;

		json_auto_t *process = json_object();
		if (process_describe(process, pid) &&
		    !in_globs(PODMAN_HELPERS, j_str(process, "name")))
			json_array_append_new(members, json_integer(pid));
	}
	return members;
}
