#pragma once

#include "lib/json.h"

/* A new parsed "run" line, as in rules/container/command/command.h. Exits for any other line. */
json_t *command_read(const char *line);
