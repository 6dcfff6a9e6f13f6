#include "lib/spelling.h"

#define WORD_MAX 48

/* Returns the edit distance, counting insertions, deletions, substitutions and adjacent swaps. */
static int64_t distance(const char *a, const char *b)
{
	size_t n = strnlen(a, WORD_MAX), m = strnlen(b, WORD_MAX);
	int64_t d[WORD_MAX + 1][WORD_MAX + 1];

	for (size_t i = 0; i <= n; i++)
		for (size_t j = 0; j <= m; j++) {
			d[i][j] = (int64_t)(i + j);
			if (i > 0 && j > 0)
				d[i][j] = min64(min64(d[i - 1][j], d[i][j - 1]) + 1,
						d[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				d[i][j] = min64(d[i][j], d[i - 2][j - 2] + 1);
		}
	return d[n][m];
}

const char *did_you_mean(const char *word, const json_t *words)
{
	const char *typed = lower_case(word), *best = NULL;
	int64_t least = 2 + (int64_t)strlen(typed) / 5;

	J_FOREACH_STR(candidate, words) {
		int64_t d = distance(typed, candidate);

		/*
		 * Also accept a candidate within the typed word: "kokoro-fastapi" means "kokoro".
		 */
		if (d >= least && strlen(candidate) > 4 && contains(typed, candidate))
			d = least - !best;
		if (d < least) {
			best = candidate;
			least = d;
		}
	}
	return best ? text("; did you mean %s?", best) : NULL;
}
