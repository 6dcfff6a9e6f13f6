/* Fixes that replace a framework, such as PyTorch, with the build that a device needs. */
#pragma once

#include "rules/framework/replacement.h"
#include "rules/image/build-target.h"

/*
 * Adds a fix that replaces one package of a stack, if a suitable build is known. `file` is the
 * Containerfile that the stack was read from, or NULL. With `vendors_only`, only a build from the
 * hardware vendor is offered.
 */
void fix_framework(json_t *finding, const struct stack *stack, const struct package *package,
		   const struct site *site, const struct build_file *file, bool vendors_only);

/* Like fix_framework(), when only the framework's name is known, for example from a log. */
void fix_unseen_framework(json_t *finding, const char *framework, const struct site *site);
