/* Whether a stack holds code for a site's device and driver. */
#pragma once

#include "rules/framework/stack.h"

struct assessment {
	const char *status; /* As a finding has it; NULL when there is nothing to go by. */
	const char *message;
	const struct package *package; /* The one that it is about, or NULL. */
	const char *remedy;	       /* What mends it besides another wheel or image, or NULL. */
	const char *override;	       /* The HSA_OVERRIDE_GFX_VERSION that would, or NULL. */
	bool other_build;	       /* Another wheel or image would. */
	bool other_base;	       /* Only an image on another CUDA would. */
};

#define VERDICT(...) ((struct assessment){ __VA_ARGS__ })
#define NOTHING VERDICT(NULL)

struct assessment stack_assess(const struct stack *stack, const struct site *site);

/*
 * The published image of the site's engine that suits its device best, and the override that it
 * needs; or NULL. With a `backend`, only those for it count.
 */
const char *image_for_site(const struct site *site, const struct backend *backend,
			   const char **ret_override);
