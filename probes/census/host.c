/* Probes the host: kernel, distribution, memory, load, temperatures, firewall and SELinux. */
#include "probes/census/host.h"

#include <sys/utsname.h>

#include "lib/number.h"
#include "probes/account-files.h"
#include "probes/probe.h"

#define ARCSTATS "/proc/spl/kstat/zfs/arcstats"

static void read_memory(json_t *memory)
{
	static const struct {
		const char *field, *key;
	} fields[] = {
		{ "MemTotal", "total_bytes" },	       { "MemAvailable", "available_bytes" },
		{ "SwapTotal", "swap_total_bytes" },   { "SwapFree", "swap_free_bytes" },
		{ "GPUReclaim", "gpu_reclaim_bytes" },
	};
	const char *meminfo = probe_read("/proc/meminfo");

	FOREACH_ROW(row, fields)
		j_set_int(memory, row->key, proc_kilobytes(meminfo, row->field));
	if (!j_get(memory, "available_bytes"))
		probe_failed("/proc/meminfo: no MemAvailable");
}

/* A line of arcstats is "name type value". */
static int64_t arc_figure(const char *arcstats, const char *name)
{
	json_auto_t *words = j_split(field_of(arcstats, name), " \t");

	return parse_number(j_at(words, 1), 10);
}

/*
 * Records how much of the ZFS cache (ARC) can be reclaimed. The ARC shrinks under memory pressure
 * like the page cache, but MemAvailable does not include it.
 */
static void read_zfs(json_t *memory)
{
	static const char *const lists[] = { "mru_evictable_data", "mru_evictable_metadata",
					     "mfu_evictable_data", "mfu_evictable_metadata" };
	const char *arcstats = probe_read(ARCSTATS);
	int64_t size = arc_figure(arcstats, "size"), least = arc_figure(arcstats, "c_min");
	int64_t evictable = UNKNOWN;

	if (!arcstats)
		return;
	FOREACH_ROW(list, lists)
		evictable = add_known(evictable, arc_figure(arcstats, *list));
	if (size < 0 || least < 0 || evictable < 0) {
		probe_failed(ARCSTATS ": no size, c_min or evictable sizes");
		return;
	}
	j_set_int(memory, "zfs_arc_bytes", size);
	j_set_int(memory, "zfs_reclaim_bytes", max64(min64(size - least, evictable), 0));
}

int64_t proc_kilobytes(const char *content, const char *field)
{
	const char *value = field_of(content, field);
	int64_t n = endswith(value, " kB") ? leading_number(value) : UNKNOWN;

	return n < 0 || n > NUMBER_MAX / KIB ? UNKNOWN : n * KIB;
}

static double leading_real(const char *s)
{
	return leading_number(s) < 0 ? -1 : strtod(s, NULL);
}

/* Reads a sensor without failing the probe, since sensors come and go and many cannot be read. */
static int64_t read_sensor(const char *path)
{
	_cleanup_free_ char *content = read_file(path, KIB);

	return leading_number(content);
}

static double celsius(int64_t millidegrees)
{
	return millidegrees > 0 ? (double)millidegrees / 1000 : -1;
}

static int64_t lowest_trip(const char *zone)
{
	json_auto_t *types = list_directory(zone, "trip_point_*_type");
	int64_t lowest = UNKNOWN;

	J_FOREACH_STR(path, types) {
		int stem = (int)(strlen(path) - strlen("type"));
		int64_t trip = read_sensor(text("%.*stemp", stem, path));

		/* Ignore "active" trip points, which only start a fan. */
		if (trip > 0 && in_words("passive hot critical", probe_read("%s", path)))
			lowest = lowest < 0 ? trip : min64(lowest, trip);
	}
	return lowest;
}

static void add_sensor(json_t *sensors, const char *name, int64_t now, int64_t limit)
{
	if (now <= 0)
		return;

	json_t *sensor = j_add_object(sensors);
	j_set_str(sensor, "name", name);
	j_set_real(sensor, "celsius", celsius(now));
	j_set_real(sensor, "limit_celsius", celsius(limit));
}

static void read_temperatures(json_t *sensors)
{
	json_auto_t *zones = list_directory("/sys/class/thermal", "thermal_zone*");
	json_auto_t *chips = list_directory("/sys/class/hwmon", "hwmon*");

	/*
	 * Read only sensors with known names, because reading the sensor of a suspended GPU or disk
	 * would wake the device.
	 */
	J_FOREACH_STR(zone, zones) {
		const char *type = probe_read("%s/type", zone);

		if (in_globs("x86_pkg_temp,acpitz,*cpu*,*core*,soc*,*npu*,nsp*", type))
			add_sensor(sensors, type, read_sensor(text("%s/temp", zone)),
				   lowest_trip(zone));
	}
	J_FOREACH_STR(chip, chips) {
		const char *name = probe_read("%s/name", chip);

		if (in_words("k10temp coretemp", name))
			add_sensor(sensors, name, read_sensor(text("%s/temp1_input", chip)),
				   read_sensor(text("%s/temp1_crit", chip)));
	}
}

void host_read_load(json_t *host)
{
	static const char *const resources[] = { "cpu", "memory", "io" };

	j_set_int(host, "cpus", sysconf(_SC_NPROCESSORS_ONLN));
	j_set_real(host, "load_average", leading_real(probe_read("/proc/loadavg")));
	FOREACH_ROW(resource, resources) {
		const char *some = field_of(probe_read("/proc/pressure/%s", *resource), "some");

		j_set_real(j_object(host, "pressure"), *resource,
			   leading_real(startswith(some, "avg10=")));
	}
	json_array_clear(j_array(host, "temperatures"));
	read_temperatures(j_array(host, "temperatures"));
}

void device_read_temperature(json_t *device)
{
	json_auto_t *chips = list_directory(text("%s/hwmon", j_show(device, "syspath")), "hwmon*");

	if (device_asleep(device) || !j_at(chips, 0))
		return;

	/* Use the first input that exists, since the xe driver starts at temp2. */
	json_auto_t *inputs = list_directory(j_at(chips, 0), "temp?_input");
	const char *input = j_at(inputs, 0);
	if (!input)
		return;

	int stem = (int)(strlen(input) - strlen("input"));
	j_set_real(device, "celsius", celsius(read_sensor(input)));
	j_set_real(device, "limit_celsius", celsius(read_sensor(text("%.*scrit", stem, input))));
}

static const char *selinux_mode(void)
{
	int64_t enforce = probe_read_int("/sys/fs/selinux/enforce");

	if (!path_exists("/sys/fs/selinux/enforce"))
		return "disabled";
	if (enforce < 0)
		return NULL;
	return enforce ? "enforcing" : "permissive";
}

static void read_selinux(json_t *selinux)
{
	json_auto_t *booleans = list_directory("/sys/fs/selinux/booleans", "container_use_*");

	j_set_str(selinux, "mode", selinux_mode());
	j_object(selinux, "booleans");
	J_FOREACH_STR(path, booleans) {
		int64_t value = leading_number(probe_read("%s", path));

		json_object_set_new(j_object(selinux, "booleans"), path_name(path),
				    value < 0 ? json_null() : json_boolean(value));
	}
}

/*
 * Returns the path at which a unit can run this program, or NULL. A path in a build directory is
 * not used, because it would not last.
 */
static const char *installed_path(void)
{
	const char *self = program_path();

	return in_globs("*/bin/tts-preflight,*/sbin/tts-preflight", self) ?
		       self :
		       find_in_path("tts-preflight");
}

/* Returns the distribution's family, which is enough to choose a package manager. */
static const char *distribution(void)
{
	const char *release = probe_read("/etc/os-release");
	json_auto_t *ids = j_split(text("%s %s", either(field_of(release, "ID"), ""),
					either(field_of(release, "ID_LIKE"), "")),
				   " \"'");

	J_FOREACH_STR(id, ids)
		if (in_words("debian fedora arch", id))
			return text("%s", id);
	return NULL;
}

/*
 * Returns "proxmox" or "lxc" inside an LXC container, and NULL otherwise. Proxmox is recognized by
 * the marker that it writes into the guest's /etc/hosts.
 */
static const char *system_container(void)
{
	if (!startswith(probe_read("/run/systemd/container"), "lxc"))
		return NULL;

	_cleanup_free_ char *hosts = read_file("/etc/hosts", 64 * MIB);
	return contains(hosts, "# --- BEGIN PVE ---") ? "proxmox" : "lxc";
}

static const char *firewall(void)
{
	_cleanup_free_ char *settings = read_file("/etc/ufw/ufw.conf", TEXT_FILE_MAX);

	return in_words("yes \"yes\"", field_of(settings, "ENABLED")) ? "ufw" : NULL;
}

static void host_start(json_t *census, const struct probe_options *options)
{
	json_t *host = j_object(census, "host");
	const char *kernel = probe_read("/proc/sys/kernel/osrelease");
	struct utsname system;

	j_set_str(host, "name", probe_read("/proc/sys/kernel/hostname"));
	j_set_str(host, "kernel", kernel);
	j_set_str(host, "machine", uname(&system) == 0 ? system.machine : NULL);
	j_set_bool(host, "wsl",
		   path_exists("/dev/dxg") || (kernel && strcasestr(kernel, "microsoft")));
	j_set_str(host, "lxc", system_container());
	if (j_get(host, "lxc"))
		j_set_int(host, "render_gid", account_group_id("render"));
	j_set_str(host, "firewall", firewall());
	j_set_str(host, "tool_path", installed_path());
	j_set_str(host, "distribution", distribution());
	j_set_int(host, "page_size_bytes", sysconf(_SC_PAGESIZE));
	read_memory(j_object(host, "memory"));
	read_zfs(j_object(host, "memory"));
	host_read_load(host);
	read_selinux(j_object(host, "selinux"));
}

const struct probe host_probe = { "host", host_start, NULL };
