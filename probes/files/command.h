/* Parses the "docker run" or "podman run" line given with --command. */
#pragma once

#include "lib/json.h"

/* Used in place of a file name in messages about the command line. */
#define COMMAND_SOURCE "--command"

/*
 * Returns a new parsed "run" line, as in rules/container/command/command.h. Exits if `line` is not
 * a "run" command.
 */
json_t *command_read(const char *line);
