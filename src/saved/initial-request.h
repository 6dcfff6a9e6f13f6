/* Completes a request from a saved deployment, a user's file or an installed unit. */
#pragma once

#include "src/options.h"

/*
 * Fills in the options that the command line omits, from --from or from the installed unit that
 * --unit names. Exits if that source cannot be used.
 */
void deployment_start(struct request *request, const struct command *command);
