/*
 * A service is one engine or server that runs or is configured to run. Every command checks
 * services, whether they come from files, a "run" command line, a container runtime, systemd or a
 * plan. Everything here is allocated from the pool.
 */
#pragma once

#include "rules/container/binding.h"
#include "rules/log/error.h"
#include "rules/plan/plan.h"

/* Run-time state of a service. All zeros if only the service's definition was read. */
struct instance {
	bool observed;
	/* Set for a temporary copy that the "try" command started; see src/trial/copy.h. */
	const json_t *trial;
	/* State of the systemd unit that runs the service, if any; see probes/live/units.h. */
	const json_t *unit;
	const json_t *container; /* The container's "state"; see probes/live/inspect.h. */
	const char *problem;	 /* Why the state or the processes could not be read. */
	/* The container's settings as the runtime reports them, if the runtime was queried. */
	const struct container *settings;
	/* Set if the service's processes can be identified only by their cgroup. */
	const char *cgroup;
	json_t *pids;
	json_t *holdings; /* Resources that the processes hold; see probes/live/held-resources.h. */
	json_t *changed;  /* Definition files that were modified after the service started. */
	json_t *replaced; /* Model files that were replaced after the service loaded them. */
};

/* Services that start together. */
struct service_group {
	LIST(struct service) members;
	/* Sums over the members, cached so that each rule computes them only once. */
	json_t *totals;
};

struct service {
	const char *name;
	const json_t *census;
	const json_t *profile, *device; /* Engine profile and device; each may be NULL. */
	/* The service's container as resolved on the host. NULL if no definition could be read. */
	const struct binding *binding;
	/* Like `binding`, but without the settings from the image and from our own options. */
	const struct binding *as_written;
	const struct host *host; /* NULL if the service is known only from a pasted log. */
	const char *unit;	 /* The systemd unit that runs the service, or NULL. */
	/*
	 * The service's engine, device and models as a plan, for rules that check plans; or NULL.
	 */
	const struct plan *plan;
	struct service_group *group; /* NULL if the service starts on its own. */
	/* The services whose memory is added up with this one's, itself included; may be NULL. */
	struct service_group *sharing;
	/* The {name, bytes} of the largest model that an Ollama service has, or NULL. */
	const json_t *largest_model;
	/* The Containerfiles of the service's image, if they were read. */
	LIST(const struct build_file)
	builds;
	/*
	 * Cached answer to "does it start?", set once another service of the group has needed it.
	 */
	const json_t *start;
	bool chosen;  /* True if options such as --engine and --need apply to this service. */
	bool foreign; /* True if the service belongs to the systemd manager of another user. */
	struct instance instance;
	struct log log;
	struct log_error error; /* The logged error that the service did not recover from. */
	/* Facts about the things that `error` mentions; see src/services/log-errors.h. */
	const json_t *clues;
};

/* Returns a pooled service for a binding, with no run-time state. */
struct service *service_of_binding(const struct binding *binding);

/*
 * Returns a pooled service for a deployment that has not been generated yet. The service has no
 * binding if the plan is impossible.
 */
struct service *service_of_plan(const struct plan *plan);

/*
 * Returns a pooled service for a unit whose file cannot be read, such as a transient unit. `unit`
 * may be NULL.
 */
struct service *service_of_unit(const struct host *host, const char *unit);

/*
 * Resolves the service's binding again, to take in facts that were collected after the first time.
 */
void service_rebind(struct service *service, const struct intent *intent);

/* Returns the service's container, or NULL if the service has no binding. */
const struct container *service_definition(const struct service *service);

/*
 * Returns "quadlet", "compose", "service", "container", or "process" if the service has neither a
 * definition nor a unit.
 */
const char *service_kind(const struct service *service);

/* Returns "running", "starting", "restarting", "failed", "stopped" or "unknown". */
const char *service_state(const struct service *service);
bool service_runs(const struct service *service);

/* Like service_runs(), but falls back to the census if the service's state was not queried. */
bool service_seems_to_run(const struct service *service);

/*
 * Returns the name under which the census lists the service while it runs. The service must have a
 * definition.
 */
const char *service_census_name(const struct service *service);

/* True if the service's processes run outside the cgroup of its unit, as Docker containers do. */
bool service_runs_outside_unit(const struct service *service);

int64_t service_restarts(const struct service *service);

/* Returns the service's start time in seconds since the epoch, or UNKNOWN. */
int64_t service_started(const struct service *service);

/* True if the service is meant to use a GPU or NPU. */
bool service_wants_device(const struct service *service);

/*
 * True if the service has a model loaded on `device`. `ret_bytes` receives the device memory that
 * its processes use.
 */
bool service_is_loaded_on(const struct service *service, const json_t *device, int64_t *ret_bytes);

/*
 * Returns the device on which the service has the most memory loaded, or NULL. `ret_bytes` receives
 * the amount.
 */
const json_t *service_loaded_on(const struct service *service, int64_t *ret_bytes);
