/* Finds the processes that hold or wait for the lock files that the user named. Takes no lock. */
#include <errno.h>
#include <inttypes.h>
#include <sys/sysmacros.h>

#include "lib/file.h"
#include "lib/formats/lock.h"
#include "probes/probe.h"
#include "probes/proc/process.h"

struct search {
	json_t *census, *result;
	const char *name;
	struct stat file;
	struct lock id; /* the file as /proc/locks names it */
};

static void add_process(const struct search *search, const char *list, int64_t pid)
{
	if (j_find_int(j_get(search->result, list), "pid", pid))
		return;

	json_t *process = j_add_object(j_array(search->result, list));
	j_set_bool(process, "alive", process_describe(process, pid));
	j_set_real(process, "age_seconds", process_age(pid));
	j_set_null(process, "devices");
	if (access(text("/proc/%" PRId64 "/fd", pid), R_OK) < 0 ||
	    !j_get(search->census, "tenants"))
		return;
	j_array(process, "devices");
	J_FOREACH(device, census_devices(search->census))
		if (j_find_int(j_get(device, "tenants"), "pid", pid))
			j_add_str(j_array(process, "devices"), device_id(device));
}

/*
 * Records a process as a holder if its fdinfo shows the lock. /proc/locks is not enough, because
 * the process listed there may have exited.
 */
static void visit(const struct open_file *file, void *data)
{
	struct search *search = data;
	struct stat st;

	if (!streq(path_name(file->target), search->name) ||
	    stat(text("/proc/%" PRId64 "/fd/%s", file->pid, file->fd), &st) < 0 ||
	    st.st_ino != search->file.st_ino || st.st_dev != search->file.st_dev)
		return;
	/*
	 * lock_parse() also updates the device number in search->id, because on btrfs and overlayfs
	 * /proc/locks shows a different one than stat() returns.
	 */
	if (lock_parse(field_of(process_read(file->pid, text("fdinfo/%s", file->fd)), "lock"),
		       &search->id))
		add_process(search, "holders", file->pid);
}

static void read_lock(json_t *census, json_t *result, const char *path)
{
	struct search search = { census, result, .name = path_name(real_path(path)) };
	struct lock lock;

	j_set_str(result, "path", absolute_path(path));
	if (stat(path, &search.file) < 0) {
		j_set_str(result, "error", errno == ENOENT ? NULL : strerror(errno));
		j_set(result, "held", j_get(result, "error") ? NULL : json_false());
		return;
	}
	search.id = (struct lock){ .major = major(search.file.st_dev),
				   .minor = minor(search.file.st_dev),
				   .inode = (int64_t)search.file.st_ino };
	j_array(result, "holders");
	j_array(result, "waiters");
	process_walk_files(NULL, visit, &search);

	_cleanup_free_ char *locks = read_file("/proc/locks", 64 * MIB);
	bool seen = j_count(result, "holders") > 0;

	j_set(result, "held", locks || seen ? json_boolean(seen) : NULL);
	FOREACH_LINE(line, locks) {
		if (!lock_parse(line, &lock) || lock.inode != search.id.inode ||
		    lock.major != search.id.major || lock.minor != search.id.minor)
			continue;
		if (!lock.waiting) {
			j_set_bool(result, "held", true);
			j_set_int(result, "taken_by_pid", lock.pid);
		}
		if (lock.waiting || !seen)
			add_process(&search, lock.waiting ? "waiters" : "holders", lock.pid);
	}
}

static void locks_finish(json_t *census, const struct probe_options *options)
{
	json_t *locks = j_array(census, "locks");

	J_FOREACH_STR(path, options->locks)
		read_lock(census, j_add_object(locks), path);
}

const struct probe locks_probe = { "locks", NULL, locks_finish };
