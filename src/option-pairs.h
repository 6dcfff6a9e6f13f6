/* Which options need, or exclude, which. No option is ever ignored without a word. */
#pragma once

#include "lib/json.h"

/* `given` has a member for each option, by its name. Dies on the first pair that is wrong. */
void option_pairs_check(const char *command, const json_t *given);
