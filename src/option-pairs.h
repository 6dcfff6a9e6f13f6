/* Checks which options require or conflict with each other, so that none is silently ignored. */
#pragma once

#include "lib/json.h"

/* `given` has one member for each option on the command line. Exits on the first violation. */
void option_pairs_check(const char *command, const json_t *given);
