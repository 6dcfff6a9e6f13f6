/* What the rules about the image probe share. */
#pragma once

#include "rules/plan/plan.h"

/* The key, in a plan's observations, of what the image probe saw. */
#define IMAGE_OBSERVATION "image"

/* What to ask the image probe, as a new object; NULL when the plan comes to no container. */
json_t *image_question(const struct plan *plan);

/* The same for --python. */
json_t *venv_question(const struct plan *plan);

/* Adds the options to look for in the program, if the engine's builds differ in them. */
void image_ask_options(json_t *question, const struct plan *plan);

/* Adds the operations for test-backend-ops, if the engine is built on ggml. */
void image_ask_operations(json_t *question, const struct plan *plan);

/* A part of what it saw; NULL when it did not run, or did not get so far. */
json_t *image_seen(const struct plan *plan, const char *path);

/* Adds a fix that installs the run-time packages of `sets`, words that packages.json knows. */
void fix_image_packages(json_t *finding, const struct plan *plan, const char *sets);
