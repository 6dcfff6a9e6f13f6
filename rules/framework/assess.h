/*
 * Decides whether the frameworks in an image or venv (a stack) have code for a device and its
 * driver.
 */
#pragma once

#include "rules/framework/stack.h"

struct assessment {
	const char *status; /* A finding's status, or NULL if there is no verdict. */
	const char *message;
	const struct package *package; /* Package that the verdict is about, or NULL. */
	const char *remedy;	       /* A fix other than changing wheel or image, or NULL. */
	/* Value of HSA_OVERRIDE_GFX_VERSION that would fix the problem, or NULL. */
	const char *override;
	bool other_build; /* True if another wheel or image would fix it. */
	/* True if only an image with another CUDA version would fix the problem. */
	bool other_base;
};

#define VERDICT(...) ((struct assessment){ __VA_ARGS__ })
#define NOTHING VERDICT(NULL)

struct assessment stack_assess(const struct stack *stack, const struct site *site);

/*
 * Returns the published image of the site's engine that best suits the site's device, or NULL. If
 * `backend` is not NULL, only images for that backend are considered. Sets `ret_override` to the
 * HSA_OVERRIDE_GFX_VERSION that the image needs, or to NULL.
 */
const char *image_for_site(const struct site *site, const struct backend *backend,
			   const char **ret_override);
