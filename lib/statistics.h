/* Exact tests of whether a difference between two small samples could be chance. */
#pragma once

#include <stdint.h>

/* Fisher's exact test: the chance of k or more in n, were `others` in m drawn at the same rate. */
double chance_of_excess(int64_t k, int64_t n, int64_t others, int64_t m);

/* The sign test: the chance that at least `more` pairs differ in one direction, and `fewer` in the
 * other. */
double chance_of_majority(int64_t more, int64_t fewer);
