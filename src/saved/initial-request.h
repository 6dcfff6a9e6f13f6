/* What a deployment starts from, besides its flags. */
#pragma once

#include "src/options.h"

/*
 * Fills in what the flags leave out, from --from or from the installed unit that --unit names.
 * Exits on a source that cannot be used.
 */
void deployment_start(struct request *request, const struct command *command);
