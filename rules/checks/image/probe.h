/*
 * Builds the request ("question") for the image probe, and gives the rules access to its results.
 */
#pragma once

#include "rules/plan/plan.h"

/* Key of the image probe's results in a plan's observations. */
#define IMAGE_OBSERVATION "image"

/*
 * Returns a new request object for the image probe, or NULL if the plan has no usable backend or
 * its account does not exist.
 */
json_t *image_probe_request(const struct plan *plan);

/*
 * Returns a new request object for the probe of a venv (--python), or NULL if the plan has no
 * usable backend.
 */
json_t *venv_probe_request(const struct plan *plan);

/*
 * Adds to the request the command-line options to look for in the engine's program, if only some
 * builds of the engine have them.
 */
void image_ask_options(json_t *question, const struct plan *plan);

/*
 * Adds to the request the operations for test-backend-ops to test, if the engine is built on ggml.
 */
void image_ask_operations(json_t *question, const struct plan *plan);

/*
 * Returns the member at `path` of the image probe's results, or NULL if the probe did not run or
 * did not get that far.
 */
json_t *image_probe_result(const struct plan *plan, const char *path);

/*
 * Adds a fix that installs run-time packages in the image. `sets` is a space-separated list of
 * package sets from packages.json.
 */
void fix_image_packages(json_t *finding, const struct plan *plan, const char *sets);
