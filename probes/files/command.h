#pragma once

#include "lib/json.h"

#define COMMAND_SOURCE \
	"--command" /* The name that stands for the line where a file would be named. */

/* A new parsed "run" line, as in rules/container/command/command.h. Exits for any other line. */
json_t *command_read(const char *line);
