#include "lib/statistics.h"

#include <math.h>

#include "lib/util.h"

static double log_choose(int64_t n, int64_t k)
{
	return lgamma((double)n + 1) - lgamma((double)k + 1) - lgamma((double)(n - k) + 1);
}

double fisher_exact_p(int64_t k, int64_t n, int64_t others, int64_t m)
{
	double chance = 0;

	for (int64_t i = k; i <= min64(n, k + others); i++)
		chance += exp(log_choose(n, i) + log_choose(m, k + others - i) -
			      log_choose(n + m, k + others));
	return fmin(chance, 1);
}

double sign_test_p(int64_t more, int64_t fewer)
{
	int64_t n = more + fewer;
	double chance = 0;

	for (int64_t i = more; i <= n; i++)
		chance += exp(log_choose(n, i) - (double)n * M_LN2);
	return fmin(chance, 1);
}
