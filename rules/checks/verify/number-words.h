/* Converts number words to digits, because a transcriber may write either "9" or "nine". */
#pragma once

#include "lib/json.h"

/*
 * Takes lower-case words, and returns a new array in which each number is one word of digits.
 * Supports English, Chinese and Japanese numbers, and 0 to 20 in seven more languages.
 */
json_t *numbers_as_digits(const json_t *words);
