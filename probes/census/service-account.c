/* Probes the account that the engine will run as, and that account's systemd user manager. */
#include <errno.h>

#include "lib/number.h"
#include "probes/account-files.h"
#include "probes/probe.h"
#include "probes/proc/cgroup.h"

/*
 * Reads /etc/subuid or /etc/subgid, and records how many subordinate ids the account has and the
 * first id above all allocated ranges.
 */
static void read_subordinate_ids(json_t *service, const char *name)
{
	_cleanup_free_ char *content = read_file(text("/etc/%s", name), 64 * MIB);
	json_t *ids = j_object(service, name);
	int64_t count = content || errno == ENOENT ? 0 : UNKNOWN, first_free = 100000;

	FOREACH_LINE(line, content) {
		json_auto_t *fields = j_split(strip(line), ":");
		int64_t start = parse_number(j_at(fields, 1), 10),
			size = parse_number(j_at(fields, 2), 10);

		if (start < 0 || size < 0)
			continue;
		first_free = max64(first_free, start + size);
		if (j_is(service, "user", j_at(fields, 0)) ||
		    streq(j_show(service, "uid"), j_at(fields, 0)))
			count = add_known(count, size);
	}
	j_set_int(ids, "count", count);
	j_set_int(ids, "first_free", first_free);
}

static const char *subordinate_id_source(void)
{
	json_auto_t *words = j_split(field_of(probe_read("/etc/nsswitch.conf"), "subid"), " \t");

	return text("%s", either(j_at(words, 0), "files"));
}

static void read_manager_process(json_t *manager, const char *pid)
{
	const char *status = probe_read("/proc/%s/status", pid);

	if (!streq(field_of(status, "Name"), "systemd") || !field_of(status, "Groups"))
		return;

	json_auto_t *groups = j_split(field_of(status, "Groups"), " \t");
	json_auto_t *memlock =
		j_split(field_of(probe_read("/proc/%s/limits", pid), "Max locked memory"), " ");
	const char *hard = j_at(memlock, 1);

	json_array_clear(j_array(manager, "groups"));
	J_FOREACH_STR(gid, groups)
		json_array_append_new(j_array(manager, "groups"),
				      json_integer(parse_number(gid, 10)));
	j_set_int(manager, "memlock_bytes", parse_number(hard, 10));
	if (hard)
		j_set_bool(manager, "memlock_unlimited", streq(hard, "unlimited"));
}

static void read_manager(json_t *manager, const char *cgroup)
{
	const char *scope = text("%s/init.scope", cgroup_directory(cgroup));
	/* systemd removes the scope when the user manager stops. */
	bool absent = !path_exists(scope) && errno == ENOENT;
	json_auto_t *pids = j_split(probe_read("%s/cgroup.procs", scope), "\n");

	j_set_null(manager, "running");
	if (absent || json_array_size(pids) > 0)
		j_set_bool(manager, "running", !absent);
	j_set_null(manager, "groups");
	J_FOREACH_STR(pid, pids)
		read_manager_process(manager, pid);
}

static void read_units(json_t *service, const char *cgroup)
{
	json_auto_t *units = cgroup_services(cgroup);

	j_array(service, "units");
	J_FOREACH(unit, units) {
		const char *path = j_str(unit, "cgroup");

		/*
		 * Of the system's units, only one that runs a container can be an earlier
		 * deployment. Such a unit has a "runtime" child cgroup.
		 */
		if (j_true(service, "rootful") &&
		    !path_exists(text("%s/runtime", cgroup_directory(path))))
			continue;
		j_set_int(unit, "anon_bytes", cgroup_anon_bytes(path));
		j_set_int(unit, "memory_max_bytes", cgroup_memory_max(path));
		json_array_append(j_array(service, "units"), unit);
	}
}

static void read_system_unit(json_t *service, const char *name)
{
	const char *cgroup = text("%s/%s", cgroup_of_manager(0), either(name, ""));

	if (!name || !path_exists(cgroup_directory(cgroup)))
		return;

	json_t *unit = j_add_object(j_array(service, "system_units"));
	j_set_str(unit, "name", name);
	j_set_str(unit, "cgroup", cgroup);
	j_set_int(unit, "anon_bytes", cgroup_anon_bytes(cgroup));
	j_set_int(unit, "memory_max_bytes", cgroup_memory_max(cgroup));
}

static void service_start(json_t *census, const struct probe_options *options)
{
	json_t *service = j_object(census, "service");
	const char *cgroup = cgroup_of_manager(0);

	j_set_bool(service, "rootful", !options->user);
	if (options->user) {
		json_auto_t *account = account_describe(options->user);

		if (!account) {
			probe_failed("the account %s cannot be looked up", options->user);
			return;
		}
		cgroup = cgroup_of_manager((uid_t)j_int(account, "uid"));
		json_object_update(service, account);
		j_set_bool(service, "linger",
			   path_exists(text("/var/lib/systemd/linger/%s", options->user)));
		j_set_str(service, "subid_source", subordinate_id_source());
		read_subordinate_ids(service, "subuid");
		read_subordinate_ids(service, "subgid");
		read_manager(j_object(service, "manager"), cgroup);
	}
	read_units(service, cgroup);
	read_system_unit(service, options->system_unit);

	json_auto_t *limit =
		cgroup_tightest_limit(options->user ? text("%s/app.slice", cgroup) : cgroup);
	j_set(service, "memory_limit", limit);
}

const struct probe service_probe = { "service", service_start, NULL };
