/* Prints the parts of a report that are about several services together. */
#pragma once

#include "lib/json.h"

/* Prints a bar for each device that services share, and a blank line after each. */
void stack_print_memory(FILE *f, const json_t *report);

/* Prints the commands that check the speech engines' words through a transcriber on the host. */
void stack_print_word_checks(FILE *f, const json_t *report);
