#include "lib/audio/audio.h"

#include <ctype.h>
#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <sndfile.h>

#include "lib/dynlib.h"

#define SAMPLES_MAX (256 * MIB) /* a compressed WAV unpacks to many more than it has bytes */
#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

/* Seconds. A digit is a word, and an ideograph, kana or Hangul block a syllable. */
#define PER_LETTER 0.065
#define PER_DIGIT 0.3
#define PER_SYLLABLE 0.2

static struct {
	__typeof__(sf_open_virtual) *open;
	__typeof__(sf_read_float) *read;
	__typeof__(sf_strerror) *explain;
	__typeof__(sf_close) *close;
} sndfile;

const char *audio_load(void)
{
	static const struct symbol symbols[] = {
		{ "sf_open_virtual", &sndfile.open },
		{ "sf_read_float", &sndfile.read },
		{ "sf_strerror", &sndfile.explain },
		{ "sf_close", &sndfile.close },
	};

	return dynlib_load("libsndfile.so.1", symbols, ARRAY_SIZE(symbols));
}

bool audio_is_wav(const char *data, size_t size)
{
	return size >= 12 && memcmp(data, "RIFF", 4) == 0 && memcmp(data + 8, "WAVE", 4) == 0;
}

struct source {
	const char *data;
	int64_t size, position;
};

static sf_count_t source_size(void *context)
{
	return ((struct source *)context)->size;
}

static sf_count_t source_tell(void *context)
{
	return ((struct source *)context)->position;
}

static sf_count_t source_seek(sf_count_t offset, int whence, void *context)
{
	struct source *s = context;
	int64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? s->position : s->size;

	return s->position = max64(base + min64(offset, s->size - base), 0);
}

static sf_count_t source_read(void *buffer, sf_count_t count, void *context)
{
	struct source *s = context;

	count = max64(min64(count, s->size - s->position), 0);
	memcpy(buffer, s->data + s->position, (size_t)count);
	s->position += count;
	return count;
}

struct tally {
	int64_t samples, non_finite;
	double sum, squares;
	uint64_t digest;
};

static void tally_add(struct tally *t, float sample)
{
	uint32_t bits;

	memcpy(&bits, &sample, sizeof(bits));
	t->digest = (t->digest ^ bits) * FNV_PRIME;
	t->digest ^= t->digest >> 32; /* a product alone carries no high bit downwards */
	t->samples++;
	if (!isfinite(sample)) {
		t->non_finite++;
		return;
	}
	t->sum += (double)sample;
	t->squares += (double)sample * (double)sample;
}

const char *audio_measure(const char *data, size_t size, json_t *audio)
{
	SF_VIRTUAL_IO io = { source_size, source_seek, source_read, NULL, source_tell };
	struct source source = { data, (int64_t)size, 0 };
	struct tally t = { .digest = FNV_BASIS };
	SF_INFO info = { 0 };
	SNDFILE *file = sndfile.open(&io, SFM_READ, &info, &source);
	float block[4096];

	if (!file)
		return text("%s", sndfile.explain(NULL));

	sf_count_t room = (sf_count_t)ARRAY_SIZE(block) / info.channels * info.channels;
	for (sf_count_t n; t.samples < SAMPLES_MAX && (n = sndfile.read(file, block, room)) > 0;)
		for (sf_count_t i = 0; i < n; i++)
			tally_add(&t, block[i]);
	sndfile.close(file);

	double finite = (double)max64(t.samples - t.non_finite, 1), mean = t.sum / finite;
	j_set_real(audio, "seconds", (double)t.samples / info.channels / info.samplerate);
	j_set_int(audio, "sample_rate", info.samplerate);
	j_set_int(audio, "channels", info.channels);
	j_set_real(audio, "rms", sqrt(fmax(t.squares / finite - mean * mean, 0)));
	j_set_int(audio, "non_finite", t.non_finite);
	j_set_str(audio, "digest", text("%016" PRIx64, t.digest));
	return NULL;
}

void audio_add_header(char **data, size_t *size, const char *format, int64_t sample_rate)
{
	bool floats = streq(format, "f32le");
	uint16_t width = floats ? 4 : 2;
	const struct {
		char riff[4];
		uint32_t riff_size;
		char wave[4], fmt[4];
		uint32_t fmt_size;
		uint16_t encoding, channels;
		uint32_t sample_rate, byte_rate;
		uint16_t frame_size, bits;
		char data[4];
		uint32_t data_size;
	} header = {
		.riff = { 'R', 'I', 'F', 'F' },
		.riff_size = htole32((uint32_t)(*size + WAV_HEADER_SIZE - 8)),
		.wave = { 'W', 'A', 'V', 'E' },
		.fmt = { 'f', 'm', 't', ' ' },
		.fmt_size = htole32(16),
		.encoding = htole16(floats ? 3 : 1),
		.channels = htole16(1),
		.sample_rate = htole32((uint32_t)sample_rate),
		.byte_rate = htole32((uint32_t)sample_rate * width),
		.frame_size = htole16(width),
		.bits = htole16(8 * width),
		.data = { 'd', 'a', 't', 'a' },
		.data_size = htole32((uint32_t)*size),
	};
	_Static_assert(sizeof(header) == WAV_HEADER_SIZE, "no padding");

	*data = must(realloc(*data, *size + sizeof(header)));
	memmove(*data + sizeof(header), *data, *size);
	memcpy(*data, &header, sizeof(header));
	*size += sizeof(header);
}

double speaking_seconds(const char *utf8)
{
	double seconds = 0;

	for (const unsigned char *c = (const unsigned char *)utf8; *c; c++)
		if (*c >= 0xe3) /* starts a character from U+3000 on */
			seconds += PER_SYLLABLE;
		else if (isdigit(*c))
			seconds += PER_DIGIT;
		else if ((*c & 0xc0) != 0x80)
			seconds += PER_LETTER;
	return seconds;
}
