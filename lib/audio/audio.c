#include "lib/audio/audio.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <sndfile.h>

#include "lib/audio/speech-features.h"
#include "lib/dynlib.h"
#include "lib/net/pcm.h"

/* Limit on decoded samples. A compressed WAV file can hold far more samples than bytes. */
#define SAMPLES_MAX (256 * MIB)
/*
 * Longest clip that is analyzed for speech, in samples of all channels. This is eleven minutes of
 * mono at 48 kHz.
 */
#define LISTEN_SAMPLES_MAX (32 * MIB)
#define SIZE_FIELD_BYTES 4
#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

static struct {
	__typeof__(sf_open_virtual) *open;
	__typeof__(sf_read_float) *read;
	__typeof__(sf_strerror) *error_text;
	__typeof__(sf_close) *close;
} sndfile;

const char *audio_load(void)
{
	static const struct symbol symbols[] = {
		{ "sf_open_virtual", &sndfile.open },
		{ "sf_read_float", &sndfile.read },
		{ "sf_strerror", &sndfile.error_text },
		{ "sf_close", &sndfile.close },
	};

	return either(dynlib_load("libsndfile.so.1", symbols, ARRAY_SIZE(symbols)),
		      spectrum_load());
}

bool audio_is_wav(const char *data, size_t size)
{
	return size >= 12 && memcmp(data, "RIFF", 4) == 0 && memcmp(data + 8, "WAVE", 4) == 0;
}

/*
 * An in-memory WAV file for libsndfile's virtual I/O. libsndfile reads no samples from a data chunk
 * that declares a size of 0, so source_read() substitutes the real size.
 */
struct source {
	const char *data;
	int64_t size, position;
	int64_t field;	      /* offset of the data chunk's size field, or UNKNOWN */
	int64_t samples_size; /* value to substitute for that field */
};

static struct source source_of(const char *data, size_t size)
{
	size_t samples_size;
	const char *samples = wav_chunk(data, size, "data", &samples_size);

	return (struct source){ data, (int64_t)size, 0,
				samples ? samples - data - SIZE_FIELD_BYTES : UNKNOWN,
				(int64_t)samples_size };
}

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
	const int64_t bases[] = { [SEEK_SET] = 0, [SEEK_CUR] = s->position, [SEEK_END] = s->size };
	int64_t base = bases[whence];

	return s->position = max64(base + min64(offset, s->size - base), 0);
}

static sf_count_t source_read(void *buffer, sf_count_t count, void *context)
{
	struct source *s = context;

	count = max64(min64(count, s->size - s->position), 0);
	memcpy(buffer, s->data + s->position, (size_t)count);
	for (int i = 0; s->field != UNKNOWN && i < SIZE_FIELD_BYTES; i++) {
		int64_t at = s->field + i - s->position;

		if (at >= 0 && at < count)
			((uint8_t *)buffer)[at] = (uint8_t)(s->samples_size >> 8 * i);
	}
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
	/* Multiplication alone never mixes high bits into low ones. */
	t->digest ^= t->digest >> 32;
	t->samples++;
	if (!isfinite(sample)) {
		t->non_finite++;
		return;
	}
	t->sum += (double)sample;
	t->squares += (double)sample * (double)sample;
}

static void keep_samples(float **kept, int64_t *room, int64_t at, const float *block, int64_t n)
{
	if (at + n > LISTEN_SAMPLES_MAX)
		return;
	if (at + n > *room) {
		*room = min64(2 * (at + n), LISTEN_SAMPLES_MAX);
		*kept = must(reallocarray(*kept, (size_t)*room, sizeof(**kept)));
	}
	memcpy(*kept + at, block, (size_t)n * sizeof(*block));
}

/*
 * Extracts the loudest channel, in place. Mixing the channels instead would cancel a voice that is
 * in opposite phase on two of them.
 */
static struct sound loudest_channel(float *samples, int64_t n, const SF_INFO *info)
{
	struct sound sound = { samples, n / info->channels, info->samplerate };
	double most = 0;
	int loudest = 0;

	if (info->channels == 1)
		return sound;
	for (int channel = 0; channel < info->channels; channel++) {
		double power = variance(samples + channel, sound.n, info->channels);

		if (power > most) {
			most = power;
			loudest = channel;
		}
	}
	for (int64_t i = 0; i < sound.n; i++)
		samples[i] = samples[i * info->channels + loudest];
	return sound;
}

const char *audio_measure(const char *data, size_t size, json_t *audio)
{
	SF_VIRTUAL_IO io = { source_size, source_seek, source_read, NULL, source_tell };
	struct source source = source_of(data, size);
	struct tally t = { .digest = FNV_BASIS };
	SF_INFO info = { 0 };
	SNDFILE *file = sndfile.open(&io, SFM_READ, &info, &source);
	_cleanup_free_ float *kept = NULL;
	int64_t kept_room = 0;
	float block[4096];

	if (!file)
		return text("%s", sndfile.error_text(NULL));

	sf_count_t room = (sf_count_t)ARRAY_SIZE(block) / info.channels * info.channels;
	for (sf_count_t n; t.samples < SAMPLES_MAX && (n = sndfile.read(file, block, room)) > 0;) {
		keep_samples(&kept, &kept_room, t.samples, block, n);
		for (sf_count_t i = 0; i < n; i++)
			tally_add(&t, block[i]);
	}
	sndfile.close(file);

	double finite = (double)max64(t.samples - t.non_finite, 1), mean = t.sum / finite;
	j_set_real(audio, "seconds", (double)t.samples / info.channels / info.samplerate);
	j_set_int(audio, "sample_rate", info.samplerate);
	j_set_int(audio, "channels", info.channels);
	j_set_real(audio, "rms", sqrt(fmax(t.squares / finite - mean * mean, 0)));
	j_set_int(audio, "non_finite", t.non_finite);
	j_set_str(audio, "digest", text("%016" PRIx64, t.digest));
	if (kept && t.samples <= LISTEN_SAMPLES_MAX && t.non_finite == 0) {
		struct sound sound = loudest_channel(kept, t.samples, &info);

		measure_speech_features(&sound, audio);
	}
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
