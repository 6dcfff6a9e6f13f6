/* A service as status finds it: what its files say, and what is running. All of it is pooled. */
#pragma once

#include "lib/formats/log.h"
#include "rules/container/binding.h"
#include "rules/finding.h"

struct service {
	const char *name;
	const json_t *census, *profile, *device; /* The last two may be NULL. */
	const struct binding
		*binding; /* Of its files, or else of its container. NULL for a pasted log. */
	const struct container *instance; /* As its runtime has it; NULL when that was not asked. */
	bool foreign; /* It belongs to another account's manager than the caller's. */
	/*
	 * unit        as in probes/live/units.h, if a unit runs it
	 * container   the "state" of probes/live/inspect.h
	 * problem     why its state is unknown
	 * pids[], holdings   its processes, and as in probes/live/holdings.h
	 * changed[]   those of its files that are newer than its start
	 * replaced[]  the model files that are no longer what it loaded
	 */
	json_t *seen;
	struct log log;
};

/* "running", "starting", "restarting", "failed", "stopped" or "unknown". */
const char *service_state(const struct service *service);
bool service_runs(const struct service *service);

int64_t service_restarts(const struct service *service);

/* Seconds since the epoch, or UNKNOWN. */
int64_t service_started(const struct service *service);

/* Whether it is meant for an accelerator. */
bool service_wants_device(const struct service *service);

/* The device on which it has loaded most, and how much that is; or NULL. */
const json_t *service_loaded_on(const struct service *service, int64_t *ret_bytes);

/* Add the commands that restart it so that its files count, and that show its log. */
void fix_restart(json_t *fix, const struct service *service);
void fix_show_log(json_t *fix, const struct service *service);

/* Whether its log has a line that is known to be a fault. */
bool log_has_fault(const struct service *service);
