/* Figures of a piece of speech. libsndfile and KISS FFT are loaded on first use. */
#pragma once

#include "lib/json.h"

#define WAV_HEADER_SIZE 44

/* Returns NULL, or why a library cannot be loaded. audio_measure() needs them. */
const char *audio_load(void);

bool audio_is_wav(const char *data, size_t size);

/*
 * Fills `audio` from a WAV file, and returns NULL or why it cannot be read:
 *   seconds, sample_rate, channels
 *   rms         of full scale, without any constant offset
 *   non_finite  how many samples are infinite or not a number
 *   digest      the same for the same samples
 *   heard       the figures of docs/speech.md; absent when the clip cannot be listened to
 */
const char *audio_measure(const char *data, size_t size, json_t *audio);

/* Makes a WAV file, in place, of bare mono samples: "s16le" or "f32le". */
void audio_add_header(char **data, size_t *size, const char *format, int64_t sample_rate);
