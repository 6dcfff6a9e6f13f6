/* One spelling for numbers, since a transcriber writes "9" or "nine" as it pleases. */
#pragma once

#include "lib/json.h"

/*
 * Returns a new array of the lower-case words, with each number as one word of digits. It knows
 * English, Chinese and Japanese numbers, and 0 to 20 in seven more languages.
 */
json_t *numbers_as_digits(const json_t *words);
