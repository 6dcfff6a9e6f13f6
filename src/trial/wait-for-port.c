#include "src/trial/wait-for-port.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>

#include "probes/proc/process.h"
#include "probes/proc/sockets.h"

#define POLL_MICROSECONDS 40000
#define PROGRESS_FIRST_SECONDS 5
#define PROGRESS_EVERY_SECONDS 10
#define PROGRESS_LINE_MAX 100
/* A copy that uses at most IDLE_CPU_US of CPU time in IDLE_SECONDS has finished starting. */
#define IDLE_SECONDS 2
#define IDLE_CPU_US 40000
#define DOCKER_DNS_ADDRESS "127.0.0.11"

struct activity {
	double since;
	int64_t cpu_us;
};

static int home_network = -1;

static bool is_idle(struct activity *activity, const json_t *pids)
{
	int64_t cpu_us = 0;

	J_FOREACH(pid, pids)
		cpu_us = add_known(cpu_us, process_cpu_us(j_int(pid, "")));
	if (llabs(cpu_us - activity->cpu_us) > IDLE_CPU_US)
		*activity = (struct activity){ now_seconds(), cpu_us };
	return now_seconds() > activity->since + IDLE_SECONDS;
}

static void show_progress(struct side_copy *side)
{
	char *log = side->copy.runner->log(&side->copy, 1);
	const char *last = NULL;

	FOREACH_LINE(line, log)
		last = *strip(line) ? strip(line) : last;
	/* A progress bar redraws one line, so the end of the line has the latest state. */
	last = last ? log_quote(last, INT16_MAX) : NULL;
	notice("waiting for the copy to listen (%.0f s)%s%s", now_seconds() - side->started,
	       last ? ": " : "",
	       last ? printable(last + max64((int64_t)strlen(last) - PROGRESS_LINE_MAX, 0)) : "");
}

static const json_t *expected_ports(const struct side_copy *side)
{
	return side->copy.launch.on_host_network ?
		       pool_json(json_pack("[I]", (json_int_t)side->site.free_port)) :
		       side->ports;
}

static bool belongs_to_copy(const struct side_copy *side, const json_t *listener)
{
	if (j_get(listener, "own"))
		return j_true(listener, "own");
	if (side->copy.launch.on_host_network)
		return j_int(listener, "port") == side->site.free_port;
	return !j_is(listener, "address", DOCKER_DNS_ADDRESS);
}

/* Returns a pooled array of the copy's untried listening sockets, those on expected ports first. */
static json_t *find_listeners(const struct side_copy *side, const json_t *pids, const json_t *tried)
{
	json_auto_t *all = json_array_size(pids) > 0 ? sockets_listening(pids) : NULL,
		    *own = json_array();
	json_t *ordered = pool_json(json_array());

	J_FOREACH(listener, all)
		if (belongs_to_copy(side, listener) &&
		    !j_find_int(tried, "", j_int(listener, "port")))
			json_array_insert(own,
					  j_true(listener, "loopback") ? json_array_size(own) : 0,
					  listener);
	J_FOREACH(port, expected_ports(side))
		json_array_append(ordered, j_find_int(own, "port", j_int(port, "")));
	json_array_extend(ordered, own);
	return ordered;
}

static const json_t *first_untried(const json_t *ports, const json_t *tried)
{
	J_FOREACH(port, ports)
		if (!j_find_int(tried, "", j_int(port, "")))
			return port;
	return NULL;
}

const json_t *await_listener(struct side_copy *side, const json_t *tried, double deadline)
{
	struct process_tree tree = copy_process_tree(&side->copy);
	struct activity activity = { now_seconds() };
	const json_t *wanted = first_untried(expected_ports(side), tried);
	double next_progress = now_seconds() + PROGRESS_FIRST_SECONDS;
	const json_t *found = NULL;

	/* If the copy's processes are not visible, only a request can show whether it listens. */
	if (!tree.cgroup && json_array_size(tree.roots) == 0 &&
	    side->copy.runner->runs(&side->copy))
		return wanted ? pool_json(json_pack("{sO ss sb}", "port", wanted, "address",
						    "127.0.0.1", "unseen", true)) :
				NULL;
	for (; side->copy.runner->runs(&side->copy) && now_seconds() < deadline;
	     usleep(POLL_MICROSECONDS)) {
		json_auto_t *pids = process_tree_pids(&tree);
		const json_t *best = json_array_get(find_listeners(side, pids, tried), 0);
		bool idle = is_idle(&activity, pids), is_first = json_array_size(tried) == 0;

		/*
		 * An engine may open an auxiliary port long before its API port, so accept an
		 * unexpected port only once the copy is idle.
		 */
		if (best ? idle || (wanted ? j_int(best, "port") == j_int(wanted, "") :
					     !j_true(best, "loopback")) :
			   idle && !is_first) {
			found = best;
			break;
		}
		signal_checkpoint();
		if (now_seconds() > next_progress) {
			show_progress(side);
			next_progress = now_seconds() + PROGRESS_EVERY_SECONDS;
		}
	}
	json_decref(tree.parents);
	return found;
}

const char *listener_url(const struct side_copy *side, const json_t *listener)
{
	const struct copy *copy = &side->copy;
	const char *published = j_str(copy->ports, j_show(listener, "port"));

	if (copy->launch.on_host_network || copy->launch.own_network)
		return text("http://%s:%s", j_show(listener, "address"), j_show(listener, "port"));
	return published ? text("http://%s", published) : NULL;
}

void enter_network_of(const struct side_copy *side)
{
	if (!side->copy.launch.own_network || home_network >= 0)
		return;

	struct process_tree tree = copy_process_tree(&side->copy);
	json_auto_t *pids = process_tree_pids(&tree);
	_cleanup_close_ int fd = open(text("/proc/%s/ns/net", j_show(json_array_get(pids, 0), "")),
				      O_RDONLY | O_CLOEXEC);

	json_decref(tree.parents);
	home_network = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	/*
	 * Failure is fatal: outside the namespace, the same address would reach the real service.
	 */
	if (fd < 0 || home_network < 0 || setns(fd, CLONE_NEWNET) < 0)
		die("cannot enter the copy's network namespace: %s", strerror(errno));
}

void leave_network(void)
{
	if (home_network >= 0 && setns(home_network, CLONE_NEWNET) < 0)
		die("cannot leave the copy's network namespace: %s", strerror(errno));
	closep(&home_network);
	home_network = -1;
}
