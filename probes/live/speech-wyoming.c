/* Speech over Wyoming. */
#include "lib/audio/audio.h"
#include "lib/net/wyoming.h"
#include "probes/live/speech-protocol.h"

static enum health ask_health(const struct speech *speech, struct exchange *e)
{
	wyoming_describe(e);
	if (e->failure && e->failure != FAILURE_PROTOCOL && e->received == 0)
		return HEALTH_SILENT;
	if (!e->problem && j_count(wyoming_answer(e), "tts") == 0) {
		e->problem = "is a Wyoming server, but offers no text-to-speech";
		return HEALTH_NO_SPEECH;
	}
	return e->problem ? HEALTH_BAD : HEALTH_GOOD;
}

/*
 * A voice is sent only if the user named one. Piper lists every voice that it could download, so
 * picking one from its list would start a download.
 */
static void start(const struct speech *speech, const struct utterance *utterance,
		  struct exchange *e)
{
	wyoming_start_synthesize(e, utterance->text, speech->voice);
}

static const char *make_wav(const struct speech *speech, const struct utterance *utterance,
			    struct exchange *e)
{
	struct pcm_format format = wyoming_format(e);

	pcm_to_mono16(&e->data, &e->size, format);
	audio_add_header(&e->data, &e->size, "s16le", format.rate);
	return NULL;
}

const struct speech_protocol speech_over_wyoming = {
	.name = "wyoming",
	.scheme = "tcp",
	.always_streams = true,
	.ask_health = ask_health,
	.start = start,
	.make_wav = make_wav,
};
