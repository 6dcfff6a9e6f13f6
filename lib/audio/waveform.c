/* Measurements on the waveform itself, at the clip's original sample rate. */
#include "lib/audio/speech-features.h"

/* A sample counts as clipped above this fraction of the peak of the same sign. */
#define RAIL_SHARE 0.98f
#define CROWD_STEPS 256
#define CROWD_TOP_SHARE 0.02
#define CROWD_HEIGHT 0.8

#define BLOCK_RATE 1000 /* Clicks are detected in blocks of one millisecond. */
#define CLICK_BLOCKS 3	/* A click may extend this many blocks to each side. */
/*
 * A click must be the only peak within this many blocks, which is more than one period of the
 * lowest-pitched voice.
 */
#define CLICK_ALONE 22
#define CLICK_FACTOR 3
#define CLICK_DB 6 /* Clicks more than this far below the clip's level are ignored. */

#define DIGITAL_SILENCE_DB 55 /* Samples this far below the clip's level count as padding. */

double variance(const float *samples, int64_t n, int64_t stride)
{
	double sum = 0, squares = 0, count = (double)max64(n, 1);

	for (int64_t i = 0; i < n; i++) {
		double sample = (double)samples[i * stride];

		sum += sample;
		squares += sample * sample;
	}
	return fmax(squares / count - (sum / count) * (sum / count), 0);
}

/*
 * Returns the fraction of samples at the waveform's maximum or minimum, which finds clipping even
 * if the gain was changed afterwards. Floats beyond full scale count too, because they clip on
 * playback.
 */
double clipped_share(const struct sound *sound)
{
	float low = 0, high = 0;
	int64_t clipped = 0;

	for (int64_t i = 0; i < sound->n; i++) {
		if (sound->samples[i] < low)
			low = sound->samples[i];
		if (sound->samples[i] > high)
			high = sound->samples[i];
	}
	low = fmaxf(low, -1) * RAIL_SHARE;
	high = fminf(high, 1) * RAIL_SHARE;
	for (int64_t i = 0; i < sound->n; i++)
		clipped += sound->samples[i] < low || sound->samples[i] > high;
	return (double)clipped / (double)sound->n;
}

/*
 * Returns the fraction of samples in the loud frames that are nearly as large as the largest ones.
 * This finds clipping even after a filter has rounded off the flat tops.
 */
double crowded_share(const struct sound *sound, const struct frames *frames)
{
	int64_t counts[CROWD_STEPS + 1] = { 0 }, total = 0, above = 0;
	int step = CROWD_STEPS;

	for (int64_t f = frames->first; f < frames->end; f++) {
		int64_t end = (f + 1) * sound->rate / FRAME_RATE;

		if (!is_within(frames, f, LOUD_DB))
			continue;
		for (int64_t i = f * sound->rate / FRAME_RATE; i < end; i++, total++)
			counts[(int)(fabsf(sound->samples[i]) * CROWD_STEPS)]++;
	}
	while (step > 0 && (double)above < (double)total * CROWD_TOP_SHARE)
		above += counts[step--];
	for (int last = (int)ceil(step * CROWD_HEIGHT); step >= last; step--)
		above += counts[step];
	return (double)above / (double)max64(total, 1);
}

/*
 * Returns the factor by which the waveform gets smoother when the bytes of each 16-bit sample are
 * swapped. A large factor indicates the wrong byte order.
 */
double swap_gain(const struct sound *sound)
{
	int64_t steps = 0, swapped_steps = 0;
	int previous = 0, previous_swapped = 0;
	bool uses_both_bytes = false;

	for (int64_t i = 0; i < sound->n; i++) {
		float scaled = sound->samples[i] * 32768;

		if (scaled < INT16_MIN || scaled > INT16_MAX)
			return 0;

		int sample = (int)scaled, swapped = (int16_t)__builtin_bswap16((uint16_t)sample);
		steps += abs(sample - previous);
		swapped_steps += abs(swapped - previous_swapped);
		uses_both_bytes |= abs(swapped) > UINT8_MAX;
		previous = sample;
		previous_swapped = swapped;
	}
	/* Ignore 8-bit audio, which looks smoother when swapped only because the values shrink. */
	return uses_both_bytes ? (double)steps / (double)max64(swapped_steps, 1) : 0;
}

/*
 * Returns the largest absolute second difference of the samples in each block. The caller frees the
 * result.
 */
static float *sharpest_bends(const struct sound *sound, int64_t blocks)
{
	float *bends = must(calloc((size_t)blocks, sizeof(*bends)));
	const float *s = sound->samples;

	for (int64_t b = 0; b < blocks; b++) {
		int64_t end = (b + 1) * sound->rate / BLOCK_RATE;

		for (int64_t i = max64(b * sound->rate / BLOCK_RATE, 2); i < end; i++) {
			float bend = fabsf(s[i] - 2 * s[i - 1] + s[i - 2]);

			if (bend > bends[b])
				bends[b] = bend;
		}
	}
	return bends;
}

static bool is_isolated(const float *bends, int64_t blocks, int64_t at)
{
	for (int64_t b = max64(at - CLICK_ALONE, 0); b <= at + CLICK_ALONE && b < blocks; b++)
		if (llabs(b - at) > CLICK_BLOCKS && bends[b] * CLICK_FACTOR > bends[at])
			return false;
	return true;
}

/*
 * True if the peak at block `at` is short enough to be a click. A click lasts under a millisecond
 * and so touches at most two blocks, whereas a plosive lasts longer.
 */
static bool is_brief(const float *bends, int64_t blocks, int64_t at)
{
	int64_t first = max64(at - CLICK_BLOCKS, 0), last = min64(at + CLICK_BLOCKS, blocks - 1);
	float peak = 0;
	int strong = 0;

	for (int64_t b = first; b <= last; b++)
		peak = fmaxf(peak, bends[b]);
	for (int64_t b = first; b <= last; b++)
		strong += bends[b] * CLICK_FACTOR > peak;
	return strong <= 2;
}

/*
 * Counts the isolated, brief peaks. This excludes speech: a glottal pulse has similar pulses
 * nearby, and most plosives are followed by noise.
 */
int64_t count_clicks(const struct sound *sound, const struct frames *frames)
{
	int64_t blocks = sound->n * BLOCK_RATE / sound->rate, clicks = 0;
	_cleanup_free_ float *bends = sharpest_bends(sound, blocks);
	float least = (float)sqrt(power_of(frames->level - CLICK_DB));

	for (int64_t b = 0; b < blocks; b++)
		if (bends[b] > least && is_isolated(bends, blocks, b) &&
		    is_brief(bends, blocks, b)) {
			clicks++;
			b += CLICK_BLOCKS;
		}
	return clicks;
}

/* Returns the number of samples before any trailing padding. */
int64_t end_of_sound(const struct sound *sound, const struct frames *frames)
{
	float least = (float)sqrt(power_of(frames->level - DIGITAL_SILENCE_DB));
	int64_t end = sound->n;

	while (end > 1 && fabsf(sound->samples[end - 1] - sound->samples[sound->n - 1]) < least)
		end--;
	return end;
}
