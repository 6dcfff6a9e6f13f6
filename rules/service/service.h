/*
 * A service: one thing that runs, or is meant to. Every command judges these, whether they come
 * from files, a run line, a runtime, systemd or a plan. All of it is pooled.
 */
#pragma once

#include "rules/container/binding.h"
#include "rules/log/error.h"
#include "rules/plan/plan.h"

/* What is running. It is all zeros for a service that was only read. */
struct instance {
	bool observed;
	const json_t
		*trial;	    /* Set for a copy that was started to be tried; see src/trial/copy.h. */
	const json_t *unit; /* As in probes/live/units.h, if a systemd unit runs it. */
	const json_t *container;	  /* The "state" of probes/live/inspect.h. */
	const char *problem;		  /* Why its state or its processes cannot be seen. */
	const struct container *settings; /* As its runtime has them, if that was asked. */
	const char *cgroup;		  /* Set where that alone tells its processes. */
	json_t *pids;
	json_t *holdings; /* As in probes/live/held-resources.h. */
	json_t *changed;  /* Those of its files that are newer than its start. */
	json_t *replaced; /* The model files that are no longer the ones that it loaded. */
};

/* Services that start together. */
struct service_group {
	LIST(struct service) members;
	json_t *totals; /* What rules have added up over the members, so that each does that once.
			 */
};

struct service {
	const char *name;
	const json_t *census;
	const json_t *profile, *device; /* Each may be NULL. */
	/* It leads to the container and its source. NULL when no definition of it can be read. */
	const struct binding *binding;
	const struct binding *as_written; /* The same without what its image and the options add. */
	const struct host *host;	  /* NULL for a pasted log. */
	const char *unit;		  /* The systemd unit that runs it, or NULL. */
	/* Its engine, device and models as a plan, for the rules that judge plans; or NULL. */
	const struct plan *plan;
	struct service_group *group; /* NULL for one that starts on its own. */
	LIST(const struct build_file)
	builds; /* The Containerfiles of its image, if they were read. */
	const json_t
		*start; /* Its answer to whether it starts, once another of its group has asked. */
	bool chosen;	/* Options such as --engine and --need are about this service. */
	bool foreign;	/* It belongs to another account's manager than the caller's. */
	struct instance instance;
	struct log log;
	struct log_error error; /* The one in its log that it did not recover from. */
	const json_t *clues;	/* About what that error names, as in src/services/log-errors.h. */
};

/* A pooled service without an instance. */
struct service *service_of_binding(const struct binding *binding);

/* The same for a deployment that is yet to be generated. An impossible plan gives no binding. */
struct service *service_of_plan(const struct plan *plan);

/* The same for a unit whose file cannot be read, such as a transient one. `unit` may be NULL. */
struct service *service_of_unit(const struct host *host, const char *unit);

/* Resolves its binding again, with what has been learned about its surroundings since. */
void service_rebind(struct service *service, const struct intent *intent);

/* Its container; NULL when it has no binding. */
const struct container *service_definition(const struct service *service);

/* "quadlet", "compose", "service", "container", or "process" for one without a definition. */
const char *service_kind(const struct service *service);

/* "running", "starting", "restarting", "failed", "stopped" or "unknown". */
const char *service_state(const struct service *service);
bool service_runs(const struct service *service);

/* As service_runs(), but a service whose state was not asked for is looked up in the census. */
bool service_seems_to_run(const struct service *service);

/* The name under which the census lists it while it runs. It must have a definition. */
const char *service_census_name(const struct service *service);

/* Whether its processes are outside the cgroup of its unit, as those of Docker's containers are. */
bool service_runs_apart(const struct service *service);

int64_t service_restarts(const struct service *service);

/* Seconds since the epoch, or UNKNOWN. */
int64_t service_started(const struct service *service);

/* Whether it is meant for an accelerator. */
bool service_wants_device(const struct service *service);

/* Whether its processes have a model loaded on a device, and how much memory they hold there. */
bool service_is_loaded_on(const struct service *service, const json_t *device, int64_t *ret_bytes);

/* The device on which it has loaded most, and how much that is; or NULL. */
const json_t *service_loaded_on(const struct service *service, int64_t *ret_bytes);
