#include "probes/proc/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "lib/file.h"
#include "lib/number.h"
#include "probes/census/host.h"

/* Indexes of fields in /proc/PID/stat, counted from 0 at the field after the process name. */
#define STAT_USER_TIME 11
#define STAT_CHILDREN_SYSTEM_TIME 14
#define STAT_START_TIME 19

char *process_read(int64_t pid, const char *file)
{
	char *content = read_file(text("/proc/%" PRId64 "/%s", pid, file), TEXT_FILE_MAX);

	return content ? pool(content) : NULL;
}

static void describe_cgroup(json_t *object, char *cgroups)
{
	const char *path = NULL, *unit = NULL, *container = NULL;

	FOREACH_LINE(line, cgroups)
		if (startswith(line, "0::") || contains(line, ":name=systemd:"))
			path = path && !streq(path, "/") ? path : strchr(line, '/');

	json_auto_t *parts = j_split(path, "/");
	J_FOREACH_STR(part, parts) {
		const char *id = either(
			either(startswith(part, "libpod-payload-"), startswith(part, "libpod-")),
			startswith(part, "docker-"));

		if (id && strspn(id, "0123456789abcdef") >= 12)
			container = text("%.12s", id);
		else if (!container && in_globs("*.service,*.scope", part))
			unit = part;
	}
	/* A container started by hand is below user@UID.service, but is not part of that unit. */
	j_set_str(object, "unit", startswith(unit, "user@") ? NULL : unit);
	j_set_str(object, "container", container);
	j_set_str(object, "cgroup", path);
}

bool process_describe(json_t *object, int64_t pid)
{
	const char *status = process_read(pid, "status");

	j_set_int(object, "pid", pid);
	j_set_str(object, "name", field_of(status, "Name"));
	j_set_int(object, "uid", leading_number(field_of(status, "Uid")));
	describe_cgroup(object, process_read(pid, "cgroup"));
	j_set_int(object, "host_bytes", proc_kilobytes(status, "RssAnon"));
	return status && !startswith(field_of(status, "State"), "Z");
}

static json_t *stat_fields(int64_t pid)
{
	const char *name_end = strrchr(either(process_read(pid, "stat"), ""), ')');

	return j_split(name_end ? name_end + 1 : NULL, " ");
}

int64_t process_cpu_us(int64_t pid)
{
	json_auto_t *fields = stat_fields(pid);
	int64_t ticks = UNKNOWN, tick_us = 1000000 / sysconf(_SC_CLK_TCK);

	for (size_t i = STAT_USER_TIME; i <= STAT_CHILDREN_SYSTEM_TIME; i++)
		ticks = add_known(ticks, leading_number(j_at(fields, i)));
	return ticks < 0 || ticks > NUMBER_MAX / tick_us ? UNKNOWN : ticks * tick_us;
}

double process_age(int64_t pid)
{
	json_auto_t *fields = stat_fields(pid);
	_cleanup_free_ char *uptime = read_file("/proc/uptime", KIB);
	int64_t ticks = leading_number(j_at(fields, STAT_START_TIME));

	if (ticks < 0 || !uptime)
		return -1;
	return (double)max64(leading_number(uptime) - ticks / sysconf(_SC_CLK_TCK), 0);
}

/* Returns false when the process exists but its open files may not be read. */
static bool walk_process(int64_t pid, void (*visit)(const struct open_file *, void *), void *data)
{
	char path[64], target[PATH_MAX];

	snprintf(path, sizeof(path), "/proc/%" PRId64 "/fd", pid);
	_cleanup_closedir_ DIR *dir = opendir(path);
	if (!dir)
		return errno != EACCES;
	FOREACH_DIRENT(entry, dir) {
		ssize_t n = readlinkat(dirfd(dir), entry->d_name, target, sizeof(target) - 1);

		if (n < 0 && errno == EACCES)
			return false;
		target[n < 0 ? 0 : n] = '\0';
		visit(&(struct open_file){ pid, entry->d_name, target }, data);
	}
	return true;
}

static bool is_kernel_thread(const char *pid)
{
	char path[NAME_MAX + 16];

	snprintf(path, sizeof(path), "/proc/%s/statm", pid);
	_cleanup_free_ char *sizes = read_file(path, KIB);
	return leading_number(sizes) == 0;
}

int64_t process_walk_files(const json_t *pids, void (*visit)(const struct open_file *, void *),
			   void *data)
{
	_cleanup_closedir_ DIR *proc = pids ? NULL : opendir("/proc");
	int64_t unseen = 0;

	J_FOREACH(pid, pids)
		unseen += !walk_process(j_int(pid, ""), visit, data);
	FOREACH_DIRENT(entry, proc) {
		int64_t pid = parse_number(entry->d_name, 10);

		if (pid > 0 && pid != getpid() && !walk_process(pid, visit, data))
			unseen += !is_kernel_thread(entry->d_name);
	}
	return unseen;
}

bool processes_hidden(void)
{
	return !path_exists("/proc/1");
}

const char *process_command(int64_t pid)
{
	_cleanup_close_ int fd =
		open(text("/proc/%lld/cmdline", (long long)pid), O_RDONLY | O_CLOEXEC);
	char words[PATH_MAX] = "";
	ssize_t size = fd < 0 ? 0 : read(fd, words, sizeof(words) - 1);

	for (ssize_t i = 0, joined = 0; i < size && joined < 2; i++)
		if (words[i] == '\0') {
			words[i] = ' ';
			joined++;
		}
	return text("%s", words);
}

json_t *process_environment(int64_t pid)
{
	_cleanup_fclose_ FILE *f = fopen(text("/proc/%" PRId64 "/environ", pid), "re");
	_cleanup_free_ char *assignment = NULL;
	json_t *assignments = json_array();
	size_t size;

	while (f && getdelim(&assignment, &size, '\0', f) > 0)
		j_add_str(assignments, assignment);
	return assignments;
}

bool process_lacks_path(int64_t pid, const char *path)
{
	const struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	_cleanup_close_ int root = open(text("/proc/%" PRId64 "/root", pid), O_PATH | O_CLOEXEC);
	_cleanup_close_ int fd =
		root < 0 ? -1 : (int)syscall(SYS_openat2, root, path, &how, sizeof(how));

	return root >= 0 && fd < 0 && errno == ENOENT;
}

int64_t process_start_ticks(int64_t pid)
{
	const char *stat = process_read(pid, "stat");
	json_auto_t *fields = j_split(stat ? strrchr(stat, ')') : NULL, " ");

	return in_words("Z X", j_at(fields, 1)) ? UNKNOWN : parse_number(j_at(fields, 20), 10);
}
