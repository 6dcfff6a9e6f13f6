#include "probes/proc/cgroup.h"

#include "lib/file.h"
#include "lib/number.h"
#include "probes/probe.h"

const char *cgroup_directory(const char *cgroup)
{
	static const char *root;

	if (!root)
		root = path_exists("/sys/fs/cgroup/systemd") ? "/sys/fs/cgroup/systemd" :
							       "/sys/fs/cgroup";
	return text("%s%s", root, cgroup);
}

const char *cgroup_of_manager(uid_t uid)
{
	return uid ? text("/user.slice/user-%u.slice/user@%u.service", uid, uid) : "/system.slice";
}

int64_t cgroup_anon_bytes(const char *cgroup)
{
	return parse_number(
		field_of(probe_read("%s/memory.stat", cgroup_directory(cgroup)), "anon"), 10);
}

int64_t cgroup_memory_max(const char *cgroup)
{
	return parse_number(probe_read("%s/memory.max", cgroup_directory(cgroup)), 10);
}

json_t *cgroup_tightest_limit(const char *cgroup)
{
	json_t *tightest = NULL;
	int64_t least = NUMBER_MAX;

	for (; cgroup[0] == '/' && cgroup[1]; cgroup = path_parent(cgroup)) {
		int64_t max = cgroup_memory_max(cgroup);
		int64_t used = max < 0 ? UNKNOWN : cgroup_anon_bytes(cgroup);

		if (max < 0 || max - used >= least)
			continue;
		least = max - used;
		if (!tightest)
			tightest = json_object();
		j_set_str(tightest, "cgroup", cgroup);
		j_set_int(tightest, "max_bytes", max);
		j_set_int(tightest, "used_bytes", used);
	}
	return tightest;
}

void cgroup_add_pids(json_t *pids, const char *cgroup)
{
	const char *directory = cgroup_directory(cgroup);
	_cleanup_free_ char *procs = read_file(text("%s/cgroup.procs", directory), TEXT_FILE_MAX);
	_cleanup_closedir_ DIR *dir = opendir(directory);

	FOREACH_LINE(line, procs)
		json_array_append_new(pids, json_integer(parse_number(line, 10)));
	FOREACH_DIRENT(entry, dir)
		if (entry->d_type == DT_DIR)
			cgroup_add_pids(pids, text("%s/%s", cgroup, entry->d_name));
}

json_t *cgroup_services(const char *cgroup)
{
	json_auto_t *children = list_directory(cgroup_directory(cgroup), "*.service,*.slice");
	json_t *services = json_array();

	J_FOREACH_STR(path, children) {
		const char *child = text("%s/%s", cgroup, path_name(path));

		if (endswith(child, ".slice")) {
			json_auto_t *below = cgroup_services(child);

			json_array_extend(services, below);
		} else {
			json_t *service = j_add_object(services);

			j_set_str(service, "name", path_name(child));
			j_set_str(service, "cgroup", child);
		}
	}
	return services;
}
