/* Defines and validates the options that describe a deployment, and makes a plan from them. */
#pragma once

#include "rules/container/binding.h"
#include "rules/plan/plan.h"
#include "src/census-source.h"

extern const struct option_row plan_options[];
extern const struct option_row container_options[];
/*
 * --voice is in a separate table, because verify and try have their own --voice, which selects the
 * voice of their test requests.
 */
extern const struct option_row voice_options[];

/* The container options that apply only when planning a new deployment. */
#define CONTAINER_SETTINGS \
	"image base listen publish exec arg entrypoint volume env env-file network after self-path workdir"

/* All functions below exit on a usage error. */

/* Returns the value of --unit without its .service or .container suffix. */
const char *unit_name(const char *given);

/*
 * Returns a new reference to the profile of --engine. Without --engine, request->engine is set from
 * the image name if that identifies an engine.
 */
json_t *deployment_profile(struct request *request);

/*
 * Reads the models given by --model, and returns a new array that describes them. If the engine
 * takes model files, a directory is replaced by the suitable files in it.
 */
json_t *deployment_models(const struct request *request, const json_t *profile);

/* Validates and normalizes the deployment's options, and fills in the service's account. */
void deployment_validate(struct request *request, const struct probe_options *options);

/* Makes a plan for a request that deployment_validate() has processed. `models` may be NULL. */
struct plan deployment_plan_on(const struct request *request, json_t *census, json_t *profile,
			       json_t *models);

/* Validates the request, gets the census, reads the profile and the models, and makes the plan. */
struct plan deployment_plan(struct request *request, const struct probe_options *options);
