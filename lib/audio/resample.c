/* A windowed-sinc resampler, accurate enough for measurements. */
#include "lib/audio/speech-features.h"

#define SINC_LOBES 4 /* lobes on each side of the filter's center */
#define SINC_PHASES 64
#define LANES 4

/*
 * Returns SINC_PHASES low-pass filters, one for each fractional position between two samples. The
 * caller frees the result.
 */
static float *sinc_filters(double step, int64_t taps)
{
	float *filters = must(calloc((size_t)(SINC_PHASES * taps), sizeof(*filters)));

	for (int64_t phase = 0; phase < SINC_PHASES; phase++)
		for (int64_t i = 0; i < taps; i++) {
			double offset = (double)i - (double)taps / 2 - (double)phase / SINC_PHASES;
			double x = M_PI * offset / step;

			if (fabs(x) < M_PI * SINC_LOBES)
				filters[phase * taps + i] =
					(float)((x == 0 ? 1 : sin(x) / x) *
						(1 + cos(x / SINC_LOBES)) / 2 / step);
		}
	return filters;
}

/* `n` must be a multiple of LANES. Separate sums let the compiler vectorize the loop. */
static float dot_product(const float *a, const float *b, int64_t n)
{
	float sums[LANES] = { 0 };

	for (int64_t i = 0; i < n; i += LANES)
		for (int lane = 0; lane < LANES; lane++)
			sums[lane] += a[i + lane] * b[i + lane];
	return sums[0] + sums[1] + sums[2] + sums[3];
}

void resample(const struct sound *sound, const struct sound *to)
{
	double step = fmax((double)sound->rate / (double)to->rate, 1);
	int64_t taps = LANES * (int64_t)ceil(2 * step * SINC_LOBES / LANES);
	_cleanup_free_ float *filters = sinc_filters(step, taps);
	double pace = (double)sound->rate * SINC_PHASES / (double)to->rate;

	for (int64_t i = 0; i < to->n; i++) {
		int64_t place = (int64_t)((double)i * pace), from = place / SINC_PHASES - taps / 2;
		const float *filter = filters + place % SINC_PHASES * taps;

		if (from >= 0 && from + taps <= sound->n)
			to->samples[i] = dot_product(filter, sound->samples + from, taps);
	}
}
