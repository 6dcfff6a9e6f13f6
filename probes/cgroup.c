#include "probes/cgroup.h"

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
