/* Bare little-endian samples, as Wyoming carries them and as a WAV file holds them. */
#pragma once

#include "lib/util.h"

struct pcm_format {
	int64_t rate;
	int64_t width; /* The bytes of one sample. One byte is unsigned, as it is in a WAV file. */
	int64_t channels;
	bool floats;
};

bool pcm_format_is_valid(struct pcm_format format);

/* Converts samples in place to 16-bit mono, by keeping the first channel. May move `*data`. */
void pcm_to_mono16(char **data, size_t *size, struct pcm_format format);

/* Returns the content of a WAV file's first chunk with that id, or NULL. */
const char *wav_chunk(const char *wav, size_t size, const char *id, size_t *ret_size);

/* Returns where a WAV file's samples begin; NULL if they are compressed or cannot be found. */
const char *pcm_in_wav(const char *wav, size_t size, struct pcm_format *ret_format,
		       size_t *ret_size);
