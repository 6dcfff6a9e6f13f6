/* Exact significance tests for the difference between two small samples. */
#pragma once

#include <stdint.h>

/*
 * One-sided Fisher's exact test. Given `k` hits in `n` trials and `others` hits in `m` trials,
 * returns the probability of `k` or more hits in the first sample if both have the same rate.
 */
double fisher_exact_p(int64_t k, int64_t n, int64_t others, int64_t m);

/*
 * One-sided sign test. Given `more` pairs that differ in one direction and `fewer` in the other,
 * returns the probability of a majority at least that large by chance.
 */
double sign_test_p(int64_t more, int64_t fewer);
