/*
 * Child processes with a deadline. All started children run and are read concurrently. Each has its
 * own process group, which is killed at the deadline and on SIGINT, SIGTERM or SIGHUP.
 */
#pragma once

#include <sys/types.h>

#include "lib/json.h"

#define CHILD_OUTPUT_MAX (256 * MIB)

struct child_spec {
	const char *label; /* for the progress line */
	double timeout;
	/* A fatal signal to this process does not kill it; see hold_signals(). */
	bool uninterruptible;
	/* It has succeeded once it closes its output after a whole line. A driver takes long to
	 * exit. */
	bool done_when_closed;
	/* It waits, for a moment at most, until the other children leave a processor free. */
	bool yields;
	/* Its threads preempt nobody as they wake. It keeps its share of the processors. */
	bool batch;
	bool one_stream; /* Its standard error goes to `out` too. */
	/* If positive, a file that takes both streams. Nobody waits for such a child, so it has no
	 * progress line. */
	int log_fd;
	const char *input;     /* Its standard input, for what must not be on a command line. */
	const char *directory; /* Its working directory. */
	void (*prepare)(void); /* Runs in the child, before it switches to `account`. */

	/* Either a program, as an array of strings that starts with its path... */
	const json_t *argv;
	const json_t *env; /* an object of changes; null removes a variable */
	/* {uid, gid, groups[]} to switch to; needs root. The environment is then only `env`. */
	const json_t *account;

	/* ...or a function, whose result comes back from child_json(). */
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
	int turn; /* the eventfd that it waits on while it yields, or -1 */
	double started, announced;
	struct child *next;
};

/* The child, and its output, last as long as the process. */
struct child *child_start(const struct child_spec *spec);

/* Restarts the deadline from now, for a long-running child that has been asked to stop. */
void child_extend(struct child *child, double timeout);

/* Whether it still runs. This does not wait. */
bool child_runs(struct child *child);

/* Waits for the end. Returns NULL after exit status 0, or else what went wrong. */
const char *child_wait(struct child *child);

/* Waits, and returns the new JSON object that the child printed, or NULL and the reason. */
json_t *child_json(struct child *child, const char **ret_problem);

/* Whether a pid is, or was, that of a child. */
bool child_had_pid(int64_t pid);

/*
 * Between these calls a fatal signal kills the children but not this process, so that the caller
 * can clean up. release_signals() then raises the signal again.
 */
void hold_signals(void);
bool signal_pending(void);
void release_signals(void);

/*
 * Holds signals, and has `cleanup` run once: at the exit, at the next signal_checkpoint() after a
 * fatal signal, or at finish_cleanup(), which also releases the signals.
 */
void defer_cleanup(void (*cleanup)(void));
void signal_checkpoint(void);
void finish_cleanup(void);
