/* Starts one copy of a service, looks at it, and removes it. */
#pragma once

#include "lib/formats/log.h"
#include "lib/launch.h"
#include "lib/pool.h"
#include "probes/proc/process-tree.h"
#include "probes/runtime-client.h"

#define COPY_PREFIX "tts-preflight-try-"
#define COPY_STEP_TIMEOUT 120 /* For each command that starts or removes one. */

struct copy {
	const struct copy_runner *runner;
	struct client client; /* For a plain service, only its account and variables count. */
	struct launch launch;

	json_t *state; /* As in probes/live/inspect.h. It is NULL until a start is attempted. */
	json_t *ports; /* By the port inside, the ADDRESS:PORT at which the host reaches it. */
	const char *cgroup;
	struct child *child;
	int log_fd;
};

struct copy_runner {
	/* Removes the copies of runs that were killed, and returns whether there were any. */
	bool (*sweep)(const struct client *client);
	/* A start that fails leaves the reason in the state's "error". */
	void (*start)(struct copy *copy);
	/* Brings the state up to date, and returns whether it still runs. */
	bool (*runs)(struct copy *copy);
	/* What it has printed, cleaned; or only the last lines of that. */
	char *(*log)(struct copy *copy, int lines);
	void (*remove)(struct copy *copy);
};

extern const struct copy_runner container_runner, systemd_runner, child_runner;

/* The name of this run's copy. It tells which process owns the copy. */
const char *copy_name(void);

/* Whether a name is that of a copy whose owner has ended. */
bool copy_is_abandoned(const char *name);

struct process_tree copy_process_tree(const struct copy *copy);
