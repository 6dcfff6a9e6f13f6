/* Splits a sound into 10 ms frames and measures their levels. */
#include "lib/audio/speech-features.h"

#define SILENCE_DB 35 /* Frames this far below the clip's level count as silence. */
#define TRIMMED_FRAMES_MIN FRAME_RATE
#define BACKGROUND_SHARE 0.03

static void measure_levels(const struct sound *sound, struct frames *frames)
{
	for (int64_t i = 0; i < frames->n; i++) {
		int64_t from = max64(i - 1, 0) * sound->rate / FRAME_RATE;
		int64_t to = (i + 1) * sound->rate / FRAME_RATE;

		frames->all[i].level =
			decibels((float)variance(sound->samples + from, to - from, 1));
	}
}

/* Returns the levels of `n` frames in ascending order. The caller frees the result. */
static float *sorted_levels(const struct frame *all, int64_t n)
{
	float *levels = must(calloc((size_t)n, sizeof(*levels)));

	for (int64_t i = 0; i < n; i++)
		levels[i] = all[i].level;
	qsort(levels, (size_t)n, sizeof(*levels), compare_floats);
	return levels;
}

/*
 * Returns the level above which the frames hold half of the clip's energy. Unlike a mean or a
 * percentile, this level does not drop when silence is added.
 */
static float typical_level(const struct frames *frames)
{
	_cleanup_free_ float *levels = sorted_levels(frames->all, frames->n);
	double total = 0, below = 0;

	for (int64_t i = 0; i < frames->n; i++)
		total += power_of(levels[i]);
	for (int64_t i = 0; i < frames->n - 1; i++) {
		below += power_of(levels[i]);
		if (below >= total / 2)
			return levels[i];
	}
	return levels[frames->n - 1];
}

static void trim_silence(struct frames *frames)
{
	float silence = frames->level - SILENCE_DB;

	frames->first = 0;
	frames->end = frames->n;
	while (frames->all[frames->first].level < silence)
		frames->first++;
	while (frames->all[frames->end - 1].level < silence)
		frames->end--;
	/*
	 * Do not trim a very short clip: a single word may have no quiet frames except those around
	 * it, and the background level is measured on quiet frames.
	 */
	if (frames->end - frames->first < TRIMMED_FRAMES_MIN) {
		frames->first = 0;
		frames->end = frames->n;
	}
}

static float background_level(const struct frames *frames)
{
	int64_t n = frames->end - frames->first;
	_cleanup_free_ float *levels = sorted_levels(frames->all + frames->first, n);

	return levels[(int64_t)((double)n * BACKGROUND_SHARE)];
}

struct frames frames_of(const struct sound *sound)
{
	struct frames frames = { .n = sound->n * FRAME_RATE / sound->rate };

	frames.all = must(calloc((size_t)frames.n, sizeof(*frames.all)));
	measure_levels(sound, &frames);
	frames.level = typical_level(&frames);
	trim_silence(&frames);
	frames.background = background_level(&frames);
	measure_spectra(sound, &frames);
	return frames;
}
