#include "probes/live/copy.h"

#include <errno.h>
#include <signal.h>

#include "lib/file.h"
#include "lib/number.h"
#include "probes/proc/process.h"

/*
 * Returns an id of this PID namespace. A pid is only meaningful within its namespace, and one
 * daemon can serve several namespaces.
 */
static const char *own_namespace(void)
{
	struct stat st = { 0 };

	stat("/proc/self/ns/pid", &st);
	return text("%llx", (unsigned long long)st.st_ino);
}

const char *copy_name(void)
{
	return text(COPY_PREFIX "%d-%lld-%s", getpid(), (long long)process_start_ticks(getpid()),
		    own_namespace());
}

bool copy_is_abandoned(const char *name)
{
	json_auto_t *owner = j_split(startswith(name, COPY_PREFIX), "-.");
	int64_t pid = parse_number(j_at(owner, 0), 10), started = process_start_ticks(pid);

	if (pid < 1 || pid > INT32_MAX || !streq(j_at(owner, 2), own_namespace()))
		return false;
	/*
	 * The owner has exited, is a zombie, or is hidden by hidepid. kill() fails with EPERM for
	 * another account's process, whose copy must be kept.
	 */
	if (started < 0)
		return kill((pid_t)pid, 0) == 0 || errno == ESRCH;
	return started != parse_number(j_at(owner, 1), 10);
}

struct process_tree copy_process_tree(const struct copy *copy)
{
	return (struct process_tree){ copy->cgroup,
				      pool_json(json_pack("[O*]", j_get(copy->state, "pid"))),
				      getpid() };
}
