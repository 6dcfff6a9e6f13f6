/* The fix that replaces a framework by the build that a device needs. */
#pragma once

#include "rules/framework/replacement.h"
#include "rules/image/build-target.h"

/*
 * Adds that fix for one package of a stack, if a build is known. `file` is the Containerfile that
 * the stack was read from, or NULL. With `vendors_only`, only a vendor's own build is offered.
 */
void fix_framework(json_t *finding, const struct stack *stack, const struct package *package,
		   const struct site *site, const struct build_file *file, bool vendors_only);

/* The same where only the framework's name is known, as from a log. */
void fix_unseen_framework(json_t *finding, const char *framework, const struct site *site);
