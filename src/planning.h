/* From the options that describe a deployment to its plan. */
#pragma once

#include "rules/container/binding.h"
#include "rules/plan/plan.h"
#include "src/census-source.h"

extern const struct option_row plan_options[];
extern const struct option_row container_options[];
/* This is a table apart, since verify and try have a --voice of their own for their requests. */
extern const struct option_row voice_options[];

/* The names of the container's options that only a plan can use. */
#define CONTAINER_SETTINGS \
	"image base listen publish exec arg entrypoint volume env env-file network after self-path"

/* Each of these dies on bad usage. */

/* A value of --unit without its suffix. */
const char *unit_name(const char *given);

/* A new profile: that of --engine, which is filled in where the image tells it. */
json_t *deployment_profile(struct request *request);

/* A new array of the observed models. Of a folder, an engine that takes files gets its own. */
json_t *deployment_models(const struct request *request, const json_t *profile);

/* Checks the deployment's options, puts them in their usual form, and fills in the account. */
void deployment_tidy(struct request *request, const struct probe_options *options);

/* Plans a tidied request. `models` may be NULL. */
struct plan deployment_plan_on(const struct request *request, json_t *census, json_t *profile,
			       json_t *models);

/* Tidies the request, takes the census, reads the profile and the models, and plans. */
struct plan deployment_plan(struct request *request, const struct probe_options *options);
