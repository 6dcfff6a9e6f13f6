/* Reads the definition of a container together with the environment files that it refers to. */
#pragma once

#include "rules/container/format.h"

/*
 * Like format_read(), but also reads the environment files. Private environment variables and
 * command-line words are marked, and registered as secrets so that no output shows them.
 */
struct container *definition_read(const json_t *parsed, const struct host *host);
