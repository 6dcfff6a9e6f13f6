/*
 * Child processes with a deadline. All started children run and are read concurrently. Each has its
 * own process group, which is killed at the deadline and on SIGINT, SIGTERM or SIGHUP.
 */
#pragma once

#include <sys/types.h>

#include "lib/json.h"

#define CHILD_OUTPUT_MAX (256 * MIB)

struct child_spec {
	const char *label; /* name of the child in the progress message */
	double timeout;
	/* Do not kill the child when this process gets a fatal signal; see hold_signals(). */
	bool uninterruptible;
	/*
	 * Treat the child as successful once it prints a complete line and closes its output. A
	 * process that has loaded a GPU driver can take a long time to exit.
	 */
	bool done_when_closed;
	/* Delay the child briefly, until the other children leave a CPU free. */
	bool yields;
	/*
	 * Run the child with SCHED_BATCH: its threads keep their share of the CPUs, but do not
	 * preempt other threads on wakeup.
	 */
	bool batch;
	bool one_stream; /* Send the child's standard error to `out` too. */
	/*
	 * If positive, a file descriptor that receives both stdout and stderr. Such a child runs in
	 * the background, so no progress message is printed for it.
	 */
	int log_fd;
	const char *input;     /* text for standard input, to keep secrets off the command line */
	const char *directory; /* working directory */
	void (*prepare)(void); /* Runs in the child, before it switches to `account`. */

	/*
	 * The child runs either a program, given as an array of strings starting with its path...
	 */
	const json_t *argv;
	const json_t *env; /* environment variables to set; a null value unsets one */
	/*
	 * Account to switch to, as {uid, gid, groups[]}; requires root. The environment is cleared
	 * before `env` is applied.
	 */
	const json_t *account;

	/* ...or a function, whose result child_json() returns. */
	json_t *(*function)(const void *argument);
	const void *argument;
};

enum child_end {
	CHILD_RUNNING,
	CHILD_EXITED,
	CHILD_CRASHED,
	CHILD_TIMEOUT,
	CHILD_FLOODED
};

struct child_stream {
	int fd;
	char *data;
	size_t size, capacity;
	size_t dropped;
};

struct child {
	enum child_end end;
	int code; /* exit status or signal */
	struct child_stream out, err;

	struct child_spec spec;
	pid_t pid;
	int turn; /* eventfd that the child waits on while it yields, or -1 */
	double started, announced;
	struct child *next;
};

/* Starts a child. The returned struct and the captured output are never freed. */
struct child *child_start(const struct child_spec *spec);

/* Restarts the deadline from now, for a long-running child that has been asked to stop. */
void child_extend(struct child *child, double timeout);

/* True if the child is still running. Does not block. */
bool child_runs(struct child *child);

/* Waits for the child to end. Returns NULL on exit status 0, or else an error message. */
const char *child_wait(struct child *child);

/*
 * Waits for the child and returns its output as a new JSON object. On failure, returns NULL and
 * sets `ret_problem`.
 */
json_t *child_json(struct child *child, const char **ret_problem);

/* True if `pid` belongs, or belonged, to a child started by child_start(). */
bool child_had_pid(int64_t pid);

/*
 * Between hold_signals() and release_signals(), a fatal signal kills the children but not this
 * process, so that the caller can clean up. release_signals() then raises the signal again.
 */
void hold_signals(void);
bool signal_pending(void);
void release_signals(void);

/*
 * defer_cleanup() holds signals and arranges for `cleanup` to run once, at the first of: exit, a
 * signal_checkpoint() after a fatal signal, or finish_cleanup(). The signals are then released.
 */
void defer_cleanup(void (*cleanup)(void));
void signal_checkpoint(void);
void finish_cleanup(void);
