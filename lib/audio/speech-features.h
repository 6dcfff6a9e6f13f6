/* Internal interface of the speech analysis in lib/audio. docs/speech.md describes the method. */
#pragma once

#include <math.h>

#include "lib/json.h"

#define FRAME_RATE 100 /* frames per second */
#define BANDS 16
#define POWER_MIN 1e-12f /* substitute for zero power, to avoid log(0) and division by zero */

/* A frame counts as loud, or may be voiced, if it is at most this far below the clip's level. */
#define LOUD_DB 15
#define VOICE_DB 25

/* A mono audio clip. No sample is infinite or NaN. */
struct sound {
	float *samples;
	int64_t n, rate;
};

/* Measurements of one 10 ms frame. Levels are in dB relative to the clip's peak sample. */
struct frame {
	float level;
	float bands[BANDS]; /* levels of evenly spaced frequency bands up to 3.5 kHz */
	float periodicity;  /* how well one pitch period matches the next, from 0 to 1 */
	float period;	    /* pitch period in seconds */
	float impurity;	    /* fraction of the power outside the two strongest frequencies */
	bool voiced;
};

struct frames {
	struct frame *all; /* array of `n` frames, which the caller frees */
	int64_t n;
	int64_t first, end; /* range of frames without the leading and trailing silence */
	float level;	    /* The clip's level: louder frames hold half of the energy. */
	float background;   /* level of the quietest frames between `first` and `end` */
	float hum, hum_hz;  /* level and frequency of the strongest continuous tone */
};

/*
 * speech-features.c: adds the speech features to `audio` as "heard", unless the sound's sample rate
 * or length is out of range. The samples are normalized in place.
 */
void measure_speech_features(struct sound *sound, json_t *audio);

/* frames.c */
struct frames frames_of(const struct sound *sound);

/*
 * spectrum.c: measure_spectra() sets the bands and pitch of the frames from `first` to `end`, and
 * measures the hum.
 */
const char *spectrum_load(void);
void measure_spectra(const struct sound *sound, struct frames *frames);

/*
 * resample.c: resamples `sound` into `to`, at the rate of `to`. About half a millisecond at each
 * end is not written.
 */
void resample(const struct sound *sound, const struct sound *to);

/* waveform.c */
double variance(const float *samples, int64_t n, int64_t stride);
double clipped_share(const struct sound *sound);
double crowded_share(const struct sound *sound, const struct frames *frames);
double swap_gain(const struct sound *sound);
int64_t count_clicks(const struct sound *sound, const struct frames *frames);
int64_t end_of_sound(const struct sound *sound, const struct frames *frames);

static inline bool is_within(const struct frames *frames, int64_t i, float depth)
{
	return frames->all[i].level >= frames->level - depth;
}

static inline float decibels(float power)
{
	return 10 * log10f(power + POWER_MIN);
}

static inline double power_of(float level)
{
	return pow(10, (double)level / 10);
}

static inline int compare_floats(const void *a, const void *b)
{
	return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}
