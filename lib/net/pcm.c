#include "lib/net/pcm.h"

#include <math.h>

#define RATE_MIN 1000
#define RATE_MAX 384000
#define CHANNELS_MAX 8

#define RIFF_HEADER_SIZE 12
#define CHUNK_HEADER_SIZE 8
#define FORMAT_SIZE 16
#define SUBFORMAT_OFFSET 24

enum {
	WAVE_INTEGER = 1,
	WAVE_FLOAT = 3,
	WAVE_EXTENSIBLE = 0xfffe
};

static uint32_t little_endian(const char *bytes, size_t n)
{
	uint32_t value = 0;

	while (n > 0)
		value = value << 8 | (unsigned char)bytes[--n];
	return value;
}

bool pcm_format_is_valid(struct pcm_format f)
{
	return f.rate >= RATE_MIN && f.rate <= RATE_MAX && f.channels >= 1 &&
	       f.channels <= CHANNELS_MAX && f.width >= (f.floats ? 4 : 1) && f.width <= 4;
}

static uint16_t sample_as_16_bits(const char *bytes, struct pcm_format format)
{
	if (format.width == 1)
		return (uint16_t)((little_endian(bytes, 1) ^ 0x80) << 8);
	if (!format.floats)
		return (uint16_t)little_endian(bytes + format.width - 2, 2);

	uint32_t bits = little_endian(bytes, sizeof(bits));
	float sample;

	memcpy(&sample, &bits, sizeof(sample));
	return (uint16_t)lrintf(fminf(fmaxf(sample, -1), 1) * INT16_MAX);
}

void pcm_to_mono16(char **data, size_t *size, struct pcm_format format)
{
	size_t frame_size = (size_t)(format.width * format.channels), frames = *size / frame_size;

	*size = 2 * frames;
	if (format.width == 2 && format.channels == 1)
		return;

	char *mono = must(calloc(*size + 1, 1));
	for (size_t i = 0; i < frames; i++) {
		uint16_t sample = sample_as_16_bits(*data + i * frame_size, format);

		mono[2 * i] = (char)(sample & 0xff);
		mono[2 * i + 1] = (char)(sample >> 8);
	}
	free(*data);
	*data = mono;
}

static struct pcm_format read_format(const char *chunk, size_t size)
{
	uint32_t encoding = size >= FORMAT_SIZE ? little_endian(chunk, 2) : 0;

	if (encoding == WAVE_EXTENSIBLE && size >= SUBFORMAT_OFFSET + 2)
		encoding = little_endian(chunk + SUBFORMAT_OFFSET, 2);
	if (encoding != WAVE_INTEGER && encoding != WAVE_FLOAT)
		return (struct pcm_format){ 0 };
	return (struct pcm_format){ .channels = little_endian(chunk + 2, 2),
				    .rate = little_endian(chunk + 4, 4),
				    .width = little_endian(chunk + 14, 2) / 8,
				    .floats = encoding == WAVE_FLOAT };
}

const char *wav_chunk(const char *wav, size_t size, const char *id, size_t *ret_size)
{
	for (size_t at = RIFF_HEADER_SIZE; at + CHUNK_HEADER_SIZE <= size;) {
		size_t left = size - at - CHUNK_HEADER_SIZE;
		size_t length = (size_t)min64(little_endian(wav + at + 4, 4), (int64_t)left);

		if (memcmp(wav + at, id, 4) == 0) {
			/*
			 * A streaming server cannot know the length in advance, and some write 0.
			 */
			*ret_size = length > 0 ? length : left;
			return wav + at + CHUNK_HEADER_SIZE;
		}
		at += CHUNK_HEADER_SIZE + length + length % 2;
	}
	*ret_size = 0;
	return NULL;
}

const char *pcm_in_wav(const char *wav, size_t size, struct pcm_format *ret_format,
		       size_t *ret_size)
{
	size_t format_size;
	const char *format = wav_chunk(wav, size, "fmt ", &format_size);

	*ret_format = read_format(format, format_size);
	return pcm_format_is_valid(*ret_format) ? wav_chunk(wav, size, "data", ret_size) : NULL;
}
