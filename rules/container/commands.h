/* This program's own command lines that look further into a container, each for a shell. */
#pragma once

#include "rules/container/binding.h"

const char *verify_command_for(const struct binding *binding);

/* The one that looks into its image, or into the venv of a plain service. `engine` may be NULL. */
const char *probe_command_for(const struct binding *binding, const char *engine);
