/* What the files of lib/audio share in order to listen to a clip. docs/speech.md has the method. */
#pragma once

#include <math.h>

#include "lib/json.h"

#define FRAME_RATE 100 /* frames in a second */
#define BANDS 16
#define POWER_MIN 1e-12f /* stands in for the power of digital silence */

/* How far below the clip's level a frame may be. */
#define LOUD_DB 15
#define VOICE_DB 25

/* One channel of finite samples. */
struct sound {
	float *samples;
	int64_t n, rate;
};

/* Levels are in dB, where the clip's largest sample is 0. */
struct frame {
	float level;
	float bands[BANDS]; /* levels in even steps up to 3.5 kHz */
	float periodicity;  /* from 0 to 1: how well one period matches the next */
	float period;	    /* in seconds */
	float impurity;	    /* the share of the power outside the two strongest frequencies */
	bool voiced;
};

struct frames {
	struct frame *all; /* the caller frees it */
	int64_t n;
	int64_t first, end; /* the frames that are left without the silence at both ends */
	float level;	    /* half of the clip's energy is in frames louder than this */
	float background;   /* the level of the quietest moments from `first` to `end` */
	float hum, hum_hz;  /* the level of the strongest frequency that never pauses */
};

/* speech-features.c: adds "heard" to `audio`, if the sound can be listened to. It scales the
 * samples. */
void listen_to(struct sound *sound, json_t *audio);

/* frames.c */
struct frames frames_of(const struct sound *sound);

/* spectrum.c: measure_spectra() fills in the frames from `first` to `end`, and the hum. */
const char *spectrum_load(void);
void measure_spectra(const struct sound *sound, struct frames *frames);

/* resample.c: fills the samples of `to` at its rate, but for half a millisecond at each end. */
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
