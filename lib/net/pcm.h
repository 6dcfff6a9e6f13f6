/* Raw little-endian PCM samples, as used by the Wyoming protocol and in WAV files. */
#pragma once

#include "lib/util.h"

struct pcm_format {
	int64_t rate;
	int64_t width; /* Bytes per sample. 8-bit samples are unsigned, as in a WAV file. */
	int64_t channels;
	bool floats;
};

bool pcm_format_is_valid(struct pcm_format format);

/* Converts samples in place to 16-bit mono, by keeping the first channel. May move `*data`. */
void pcm_to_mono16(char **data, size_t *size, struct pcm_format format);

/* Returns the content of a WAV file's first chunk with that id, or NULL. */
const char *wav_chunk(const char *wav, size_t size, const char *id, size_t *ret_size);

/* Returns the start of a WAV file's samples, or NULL if they are compressed or missing. */
const char *pcm_in_wav(const char *wav, size_t size, struct pcm_format *ret_format,
		       size_t *ret_size);
