/* From the options that describe a deployment to its plan. */
#pragma once

#include "rules/plan/plan.h"
#include "src/host.h"

extern const struct option_row plan_options[];
extern const struct option_row container_options[];

/* Takes the census, reads the profile and the models, and plans. Dies on bad usage. */
struct plan deployment_plan(const json_t *args, const struct probe_options *options);

/* A new copy of the command line, tidied, and saying whose service is meant. Dies on bad usage. */
json_t *deployment_request(const json_t *args, const struct probe_options *options);
