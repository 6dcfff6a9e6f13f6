/*
 * What a Containerfile builds, and what it is meant to run on.
 *
 *   image    {file, last, stages[], switches[], engine, backend, device, inferred, other_target}
 *   stages   those that the last one is made from, itself included
 *   switch   {backend, name, on, open, line, stage, step}: a build option that chooses a backend
 */
#pragma once

#include "rules/image/stage.h"
#include "rules/plan/plan.h"

/* What is known from elsewhere. Each may be NULL. */
struct image_hints {
	const char *target; /* the stage to build, in place of the last */
	const json_t *view; /* the unit that will run the image */
	bool named;	    /* the user means this very file, so it is the engine's */
};

/* A new image, for a parsed file. Its "backend" is null when it is for no engine of ours. */
json_t *image_intend(json_t *file, const struct plan *plan, const struct image_hints *hints);

/* The image that a plan's rules are to judge, or NULL. */
static inline const json_t *image_of(const struct plan *plan)
{
	return j_get(plan->observations, "containerfile");
}

/* The first switch that turns a backend on, or else the last that names it; or NULL. */
const json_t *image_switch(const json_t *image, const char *backend);

/* The first word, in any of its stages, that one of the globs matches; or NULL. */
const json_t *image_word(const json_t *image, const char *globs);
