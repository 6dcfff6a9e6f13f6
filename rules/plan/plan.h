/* The plan: which device and backend an engine gets on this host, and how its service opens it. */
#pragma once

#include "rules/container/identity.h"
#include "rules/host.h"
#include "rules/plan/backend.h"
#include "rules/plan/forecast.h"
#include "rules/plan/headroom.h"
#include "rules/plan/need.h"

#define DEFAULT_UNIT "tts-engine"
#define CPU_ONLY_IMAGE "the published image runs only on the CPU" /* a candidate's obstacle */

struct container;

/* A device, and whether this engine can run on it. */
struct candidate {
	const json_t *device;
	const struct backend *backend; /* the best that suits it; NULL when the engine has none */
	const char *obstacle;	       /* why it cannot host the engine; NULL when it can */
	struct need need;
	struct headroom room;
	struct forecast forecast;
};

struct plan {
	/* What the plan is made from. It holds a reference to each. */
	const struct request *request;
	struct host host;
	json_t *profile;
	json_t *models;
	json_t *observations; /* what was probed once the plan was known, by key */

	const char *unit;	  /* without a suffix */
	const char *systemd_unit; /* the service that verify watches, or NULL */

	/* These are set in the plan that an existing service amounts to. */
	bool implied;
	const struct container *written; /* The service's own definition. */
	bool size_given;		 /* --model, --need or --reserve is about it. */
	bool running;	     /* The service runs, so it already has most of what it needs. */
	bool models_guessed; /* The models are those of its files that look like models. */

	struct candidate *candidates; /* one for each device */
	size_t n_candidates, n_usable;
	const struct candidate *named; /* by --device */

	const struct backend *backend; /* NULL when the plan is impossible */
	const json_t *device;	       /* NULL for the CPU too */
	struct need need;
	struct headroom room;
	struct forecast forecast;

	json_t *nodes;	    /* that the service must open */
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

/* Takes a plan over, so that it lasts as long as the process. */
struct plan *plan_pooled(struct plan plan);

/* Gives an impossible plan the device that was named, even an absent one. False if it cannot. */
bool plan_force(struct plan *plan);

/* For a device, or with NULL for the CPU. --bandwidth is of the planned one alone. */
struct forecast plan_forecast_on(const struct plan *plan, const json_t *device);

const char *plan_engine(const struct plan *plan);
const char *plan_backend(const struct plan *plan); /* its name, or NULL */
bool plan_uses(const struct plan *plan, const char *backend);
bool plan_names_program(const struct plan *plan); /* without which a bare engine has no unit */
int64_t plan_reserve(const struct plan *plan);
int64_t plan_host_need(const struct plan *plan); /* The RAM that an engine on a GPU needs. */
bool plan_knows_need(const struct plan *plan);	 /* False if the need is only a default. */
bool plan_fits(const struct plan *plan, const struct candidate *candidate);

/* Whether the engine is left with no device because of this one's obstacle. */
bool plan_misses(const struct plan *plan, const struct candidate *candidate);
