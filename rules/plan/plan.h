/* The plan: which device and backend an engine gets on this host, and how its service opens it. */
#pragma once

#include "rules/container/identity.h"
#include "rules/host.h"
#include "rules/plan/backend.h"
#include "rules/plan/forecast.h"
#include "rules/plan/headroom.h"
#include "rules/plan/need.h"

#define DEFAULT_UNIT "tts-engine"
/* The reason why no GPU can host an engine whose image has no GPU support. */
#define CPU_ONLY_IMAGE "the published image runs only on the CPU"

struct container;

/* A device, and whether this engine can run on it. */
struct candidate {
	const json_t *device;
	const struct backend *backend; /* The engine's best backend for the device, or NULL. */
	const char *obstacle;	       /* Why the engine cannot run on the device, or NULL. */
	struct need need;
	struct headroom room;
	struct forecast forecast;
};

struct plan {
	/* The inputs. The plan holds a reference to each JSON value. */
	const struct request *request;
	struct host host;
	json_t *profile;
	json_t *models;
	json_t *observations; /* Results of probes that ran after planning, by key. */

	const char *unit;	  /* The unit's name, without a suffix. */
	const char *systemd_unit; /* The systemd unit that verify watches, or NULL. */

	/* These are set only in a plan that was derived from an existing service. */
	bool implied;
	const struct container *written; /* The service's own definition. */
	bool size_given;		 /* --model, --need or --reserve applies to this service. */
	bool running;			 /* The service runs, so most of its memory is allocated. */
	bool models_guessed; /* The models were guessed from its mounts and arguments. */

	struct candidate *candidates; /* One for each device. */
	size_t n_candidates, n_usable;
	const struct candidate *named; /* The device that --device names. */

	const struct backend *backend; /* NULL when the plan is impossible */
	const json_t *device;	       /* NULL for the CPU, and for an impossible plan. */
	struct need need;
	struct headroom room;
	struct forecast forecast;

	json_t *nodes;	    /* The device nodes that the service must open. */
	const char *access; /* "none", "group", "acl" or "world" */
};

#define FOREACH_CANDIDATE(c, plan)                           \
	for (const struct candidate *c = (plan)->candidates; \
	     c < (plan)->candidates + (plan)->n_candidates; c++)
#define _cleanup_plan_ _cleanup_(plan_done)

/* The request must outlive the plan. */
struct plan plan_make(const struct request *request, json_t *census, json_t *profile,
		      json_t *models);
void plan_done(struct plan *plan);

/* Moves a plan into the pool, so that it lasts until the process exits. */
struct plan *plan_pooled(struct plan plan);

/*
 * For --force: assigns the named device to an impossible plan, even if the device is absent.
 * Returns false if that cannot be done.
 */
bool plan_force(struct plan *plan);

/*
 * Forecasts the speed on a device, or on the CPU if `device` is NULL. --bandwidth applies only to
 * the planned device.
 */
struct forecast plan_forecast_on(const struct plan *plan, const json_t *device);

const char *plan_engine(const struct plan *plan);
const char *plan_backend(const struct plan *plan); /* The backend's name, or NULL. */
bool plan_uses(const struct plan *plan, const char *backend);
bool plan_names_program(const struct plan *plan); /* True with --entrypoint or --exec. */
int64_t plan_reserve(const struct plan *plan);
int64_t plan_host_need(const struct plan *plan); /* The RAM that an engine on a GPU needs. */
bool plan_knows_need(const struct plan *plan);	 /* False if the need is only a default. */
bool plan_fits(const struct plan *plan, const struct candidate *candidate);

/* True if the plan has no device although one was wanted, and this candidate could have been it. */
bool plan_misses(const struct plan *plan, const struct candidate *candidate);
