/* Measures a WAV clip of speech. libsndfile and KISS FFT are loaded on first use. */
#pragma once

#include "lib/json.h"

#define WAV_HEADER_SIZE 44

/* Loads the libraries that audio_measure() needs. Returns NULL, or an error message. */
const char *audio_load(void);

bool audio_is_wav(const char *data, size_t size);

/*
 * Measures a WAV file and sets these members of `audio`. Returns NULL, or an error message.
 *   seconds, sample_rate, channels
 *   rms         RMS level as a fraction of full scale, with any DC offset removed
 *   non_finite  number of samples that are infinite or NaN
 *   digest      hash of the samples
 *   heard       speech features (see docs/speech.md); absent if the clip cannot be analyzed
 */
const char *audio_measure(const char *data, size_t size, json_t *audio);

/*
 * Prepends a WAV header to raw mono samples, reallocating `*data`. `format` is "s16le" or "f32le".
 */
void audio_add_header(char **data, size_t *size, const char *format, int64_t sample_rate);
