#include "lib/audio/audio.h"
#include "lib/audio/input-text.h"
#include "rules/checks/verify/clip.h"

#include "tests/fuzz/fuzz.h"

#define RATE 4000 /* the lowest accepted sample rate, so that short inputs last longest */

static void judge(const char *wav, size_t size)
{
	json_auto_t *clips = json_pack("[{ss}]", "text", "Hi.");
	json_t *clip = json_array_get(clips, 0), *value;
	const char *figure;

	if (audio_measure(wav, size, clip))
		return;
	judge_clips(clips, NULL);

	/* A null measurement exceeds no limit, so it would let a clip pass unchecked. */
	json_object_foreach(j_get(clip, "heard"), figure, value)
		assert(!json_is_null(value));
	assert(j_get(clip, "heard") || j_get(clip, "fault") || j_get(clip, "doubt"));
}

static void judge_samples(const char *input, size_t size, const char *format)
{
	_cleanup_free_ char *wav = memcpy(must(malloc(size + 1)), input, size);

	audio_add_header(&wav, &size, format, RATE);
	judge(wav, size);
}

/* The input is a WAV file, raw samples preceded by a letter for their format, or a text. */
static void fuzz(char *input, size_t size)
{
	assert(!audio_load());
	if (audio_is_wav(input, size)) {
		judge(input, size);
	} else if (input[0] == 's' || input[0] == 'f') {
		judge_samples(input + 1, size - 1, input[0] == 's' ? "s16le" : "f32le");
	} else {
		assert(repeated_seconds(input) <= speaking_seconds(input) + 1e-9);
	}
}
