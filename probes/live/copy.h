/* Starts, inspects and removes the temporary copy of a service that `try` runs. */
#pragma once

#include "lib/formats/log.h"
#include "lib/launch.h"
#include "lib/pool.h"
#include "probes/proc/process-tree.h"
#include "probes/runtime-client.h"

#define COPY_PREFIX "tts-preflight-try-"
#define COPY_STEP_TIMEOUT 120 /* Seconds for each command that starts or removes a copy. */

struct copy {
	const struct copy_runner *runner;
	/* Without a container, only the client's account and environment are used. */
	struct client client;
	struct launch launch;

	json_t *state; /* The copy's state (see inspect.h); NULL before any start. */
	/* Maps each container port to the ADDRESS:PORT at which the host reaches it. */
	json_t *ports;
	const char *cgroup;
	struct child *child;
	int log_fd;
};

struct copy_runner {
	/* Removes copies left behind by killed runs, and returns whether there were any. */
	bool (*sweep)(const struct client *client);
	/* Starts the copy. On failure, the reason is in the state's "error". */
	void (*start)(struct copy *copy);
	/* Updates the state, and returns whether the copy is still running. */
	bool (*runs)(struct copy *copy);
	/* Returns about the last `lines` lines of the copy's output, after log_clean(). */
	char *(*log)(struct copy *copy, int lines);
	void (*remove)(struct copy *copy);
};

extern const struct copy_runner container_runner, systemd_runner, child_runner;

/* Returns the name of this run's copy. The name identifies the process that owns the copy. */
const char *copy_name(void);

/* True if `name` is the name of a copy whose owning process has exited. */
bool copy_is_abandoned(const char *name);

struct process_tree copy_process_tree(const struct copy *copy);
