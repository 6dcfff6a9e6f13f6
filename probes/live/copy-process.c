/*
 * Runs the temporary copy of a service that has no container, as a transient systemd unit or as a
 * child process.
 */
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "lib/file.h"
#include "lib/number.h"
#include "probes/live/copy.h"
#include "probes/proc/cgroup.h"
#include "probes/proc/process.h"

#define FOREVER 1e9
#define SHELL_SIGNAL_BASE 128
#define BYTES_PER_LINE 1000
#define KILL_ROUNDS 200
#define KILL_INTERVAL_MICROSECONDS 10000

static void launch(struct copy *copy, struct child_spec spec)
{
	copy->log_fd = memfd_create("log", MFD_CLOEXEC);
	if (copy->log_fd < 0 || fcntl(copy->log_fd, F_SETFL, O_APPEND) < 0)
		die("cannot make a file for the log: %s", strerror(errno));
	spec.label = "the copy";
	spec.timeout = FOREVER;
	spec.log_fd = copy->log_fd;
	spec.account = copy->client.account;
	copy->state = pool_json(json_pack("{ss sb}", "status", "running", "running", true));
	copy->child = child_start(&spec);
}

static bool child_still_runs(struct copy *copy)
{
	off_t size = lseek(copy->log_fd, 0, SEEK_END);

	/* The log is kept in memory, so free all but the last LOG_MAX bytes. */
	if (size > LOG_MAX)
		fallocate(copy->log_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
			  size - LOG_MAX);
	if (child_runs(copy->child))
		return true;
	j_set_bool(copy->state, "running", false);
	j_set_str(copy->state, "status", "exited");
	j_set_int(copy->state, "exit_code",
		  copy->child->code + (copy->child->end == CHILD_CRASHED ? SHELL_SIGNAL_BASE : 0));
	return false;
}

static char *read_log(struct copy *copy, int lines)
{
	off_t end = max64(lseek(copy->log_fd, 0, SEEK_END), 0);
	size_t size = (size_t)min64(end, min64(LOG_MAX, (int64_t)lines * BYTES_PER_LINE));
	char *data = pool(must(malloc(size + 1)));

	log_clean(data, (size_t)max64(pread(copy->log_fd, data, size, end - (off_t)size), 0));
	return data;
}

static json_t *running_units(const struct client *client)
{
	int64_t uid = j_get(client->env, "XDG_RUNTIME_DIR") ? j_int(client->account, "uid") : 0;

	return pool_json(cgroup_services(cgroup_of_manager(uid < 0 ? geteuid() : (uid_t)uid)));
}

/*
 * Returns the start of a systemctl or systemd-run command. The client has XDG_RUNTIME_DIR only for
 * a user unit, so that decides between --user and --system.
 */
static json_t *systemd_command(const struct client *client, const char *program)
{
	return pool_json(json_pack("[o s]", j_string(either(find_in_path(program), program)),
				   j_get(client->env, "XDG_RUNTIME_DIR") ? "--user" : "--system"));
}

static void stop_unit(const struct client *client, const char *name)
{
	json_t *argv = systemd_command(client, "systemctl");

	j_add_str(argv, "stop");
	j_add_str(argv, name);
	child_wait(child_start(&(struct child_spec){
		"systemctl stop", COPY_STEP_TIMEOUT, .uninterruptible = true, .argv = argv,
		.env = client->env, .account = client->account }));
}

static bool sweep_units(const struct client *client)
{
	bool any = false;

	J_FOREACH(unit, running_units(client))
		if (copy_is_abandoned(j_str(unit, "name"))) {
			notice("stopping %s, left over from an earlier run", j_str(unit, "name"));
			stop_unit(client, j_str(unit, "name"));
			any = true;
		}
	return any;
}

static bool unit_runs(struct copy *copy)
{
	copy->cgroup = copy->cgroup ?:
				      j_str(j_find(running_units(&copy->client), "name",
						   text("%s.service", copy_name())),
					    "cgroup");
	return child_still_runs(copy);
}

/*
 * Starts the transient unit and waits until it exists, since an earlier stop request would be lost.
 */
static void start_unit(struct copy *copy)
{
	json_t *argv = systemd_command(&copy->client, "systemd-run");
	double deadline = now_seconds() + COPY_STEP_TIMEOUT;

	json_array_extend(argv, copy->launch.words);
	launch(copy, (struct child_spec){
			     .uninterruptible = true, .argv = argv, .env = copy->client.env });
	while (unit_runs(copy) && !copy->cgroup && now_seconds() < deadline)
		usleep(KILL_INTERVAL_MICROSECONDS);
}

static void remove_unit(struct copy *copy)
{
	stop_unit(&copy->client, text("%s.service", copy_name()));
	child_extend(copy->child, 1);
	child_wait(copy->child);
}

const struct copy_runner systemd_runner = { sweep_units, start_unit, unit_runs, read_log,
					    remove_unit };

/*
 * Kills the processes whose COPY_VARIABLE environment variable satisfies `matches`. This also
 * finds processes that have left their parent and process group.
 */
static bool kill_marked(bool (*matches)(const char *name))
{
	_cleanup_closedir_ DIR *processes = opendir("/proc");
	bool any = false;

	FOREACH_DIRENT(entry, processes) {
		int64_t pid = parse_number(entry->d_name, 10);
		json_auto_t *environment =
			pid > 1 && pid != getpid() ? process_environment(pid) : NULL;

		J_FOREACH_STR(assignment, environment)
			if (matches(startswith(assignment, COPY_VARIABLE "=")))
				any |= kill((pid_t)pid, SIGKILL) == 0;
	}
	return any;
}

static bool kill_all_marked(bool (*matches)(const char *name))
{
	int rounds = 0;

	for (; rounds < KILL_ROUNDS && kill_marked(matches); rounds++)
		usleep(KILL_INTERVAL_MICROSECONDS);
	return rounds > 0;
}

static bool sweep_children(const struct client *client)
{
	return kill_all_marked(copy_is_abandoned);
}

static void offer_to_oom_killer(void)
{
	_cleanup_close_ int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	dprintf(fd, "1000");
}

static void enter_own_network(void)
{
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	_cleanup_close_ int fd =
		unshare(CLONE_NEWNET) < 0 ? -1 : socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &loopback) < 0) {
		dprintf(STDERR_FILENO, "error: cannot make a network namespace: %m\n");
		_exit(EXIT_FAILURE);
	}
	offer_to_oom_killer();
}

/*
 * Starts the copy as a child process. Like a service, it inherits none of the caller's environment
 * variables.
 */
static void start_child(struct copy *copy)
{
	json_auto_t *env = json_object(), *argv = json_deep_copy(copy->launch.words);

	for (char **variable = environ; *variable; variable++)
		json_object_set_new_nocheck(
			env, text("%.*s", (int)strcspn(*variable, "="), *variable), json_null());
	j_set_str(env, "PATH", DEFAULT_PATH);
	json_object_update(env, copy->client.env);
	json_object_update(env, copy->launch.variables);
	j_set_str(env, COPY_VARIABLE, copy_name());
	if (!contains(j_at(argv, 0), "/") && find_in_path(j_at(argv, 0)))
		json_array_set_new(argv, 0, j_string(find_in_path(j_at(argv, 0))));
	launch(copy, (struct child_spec){ .directory = copy->launch.directory,
					  .prepare = copy->launch.own_network ? enter_own_network :
										offer_to_oom_killer,
					  .argv = argv,
					  .env = env });
	j_set_int(copy->state, "pid", copy->child->pid);
}

static bool is_own(const char *name)
{
	return name && streq(name, copy_name());
}

static void remove_child(struct copy *copy)
{
	child_extend(copy->child, 0);
	child_wait(copy->child);
	kill_all_marked(is_own);
}

const struct copy_runner child_runner = { sweep_children, start_child, child_still_runs, read_log,
					  remove_child };
