/*
 * Detects faults in a synthesized audio clip by comparing its measurements with the thresholds
 * below. docs/speech.md explains how the thresholds were chosen, and how accurate they are.
 */
#include "rules/checks/verify/clip.h"

#include <math.h>

#include "lib/audio/input-text.h"
#include "rules/checks/verify/verify.h"
#include "rules/checks/verify/word-errors.h"

#define SILENCE_RMS 0.002 /* Speech is near 0.06, and a broken vocoder's hiss near 0.0005. */
#define RUNAWAY_SHARE 0.9 /* Fraction of the frame limit at which a clip counts as a runaway. */
#define LENGTH_FACTOR 3
#define LENGTH_SLACK 2 /* Seconds of silence allowed at the start and end. */

/*
 * A measurement beyond its FAULT threshold fails the clip. One between the DOUBT and FAULT
 * thresholds makes the result unknown.
 */
#define VOICED_MIN 0.13
#define TIMBRE_FAULT_DB 2.2
#define TIMBRE_DOUBT_DB 3.2
#define PURITY_FAULT_DB 20
#define PURITY_DOUBT_DB 16
#define RANGE_FAULT_DB 12
#define RANGE_DOUBT_DB 16
#define HUM_FAULT_DB 15
#define HUM_DOUBT_DB 19
#define ENDING_FAULT_DB 14
#define ENDING_DOUBT_DB 19
#define ENDING_FADED_DB 24
#define CLICKS_FAULT 5
#define CLICKS_DOUBT 3
#define CLICKS_PER_SECOND 0.8 /* Sharp plosives in normal speech come nearly this often. */
#define CLIPPED_MAX 0.05
#define CROWDED_FAULT 0.18
#define CROWDED_DOUBT 0.085
#define SWAP_GAIN_MAX 3

/* Durations, in seconds. */
#define SYLLABLE 0.6 /* A clip this short may be one long vowel, which is as steady as a tone. */
#define LOOP_FAULT 0.9
#define LOOP_DOUBT 0.42
#define TAIL_MAX 2
#define GAP_MAX 3
#define NOISE_MAX 1
#define PADDING_MIN 0.03
#define FADE_MIN 0.085

/*
 * Minimum length of the speech, as a fraction of the time that the text should take. Only checked
 * for texts that take longer than PACE_TEXT_SECONDS.
 */
#define PACE_TEXT_SECONDS 2
#define PACE_MIN 0.4
#define PACE_ABRUPT_MIN 0.55

/* Thresholds for deciding that two clips are the same audio, from their loudness outlines. */
#define SAME_SECONDS_MIN 1 /* Shorter clips, such as single words, can match by chance. */
#define SAME_LENGTH 0.01   /* Largest difference in length, as a fraction. */
#define SAME_OUTLINE_DB 1  /* Largest mean difference between the outlines. */

#define FIX_LISTEN \
	"save the audio with --keep-audio and listen to it; --transcriber can check the words"
#define FIX_LONGER \
	"try a whole sentence as --text, or save the audio with --keep-audio and listen to it"
#define FIX_WEIGHTS \
	"check that the model and its codec belong together, and verify their checksums; --reference shows whether the backend is the cause"

/*
 * Returns one measurement of the clip. Returns NAN if it was not measured, so that every comparison
 * with a threshold is false.
 */
static double heard(const json_t *clip, const char *figure)
{
	double value = j_real(j_get(clip, "heard"), figure);

	return value < 0 ? (double)NAN : value;
}

static bool has_voice(const json_t *clip)
{
	return heard(clip, "voiced_share") >= VOICED_MIN;
}

static bool outlasts_a_syllable(const json_t *clip)
{
	return heard(clip, "speech_seconds") > SYLLABLE;
}

static const char *failed_request(const json_t *clip, const json_t *route)
{
	return j_get(clip, "error") ? text("the server %s", j_str(clip, "error")) : NULL;
}

static const char *empty(const json_t *clip, const json_t *route)
{
	return j_real(clip, "seconds") > 0 ?
		       NULL :
		       text("no audio in %s of %s bytes",
			    j_get(clip, "wall_seconds") ? "a reply" : "a file",
			    j_show(clip, "bytes"));
}

static const char *non_finite(const json_t *clip, const json_t *route)
{
	return j_int(clip, "non_finite") > 0 ?
		       text("%s samples that are not finite", j_show(clip, "non_finite")) :
		       NULL;
}

static const char *runaway(const json_t *clip, const json_t *route)
{
	double frames = j_real(clip, "seconds") * j_real(route, "frames_per_second");

	if (j_int(clip, "max_frames") <= 0 || frames < j_real(clip, "max_frames") * RUNAWAY_SHARE)
		return NULL;
	return text("speech that ran on for %.1f s, to the limit of %s frames",
		    j_real(clip, "seconds"), j_show(clip, "max_frames"));
}

static const char *silent(const json_t *clip, const json_t *route)
{
	return j_real(clip, "rms") < SILENCE_RMS ?
		       text("near silence, at an RMS of %.4f", j_real(clip, "rms")) :
		       NULL;
}

static const char *wrong_length(const json_t *clip, const json_t *route)
{
	double seconds = j_real(clip, "seconds"), needed = speaking_seconds(j_show(clip, "text"));

	if (!j_get(clip, "text") ||
	    (seconds >= needed / LENGTH_FACTOR && seconds <= needed * LENGTH_FACTOR + LENGTH_SLACK))
		return NULL;
	return text("%.1f s of audio for a text that needs about %.1f s", seconds, needed);
}

static const char *swapped(const json_t *clip, const json_t *route)
{
	if (heard(clip, "swap_gain") > SWAP_GAIN_MAX)
		return text("byte-swapped samples: the opposite byte order is %.0f times smoother",
			    heard(clip, "swap_gain"));
	return NULL;
}

static const char *clicks_from(const json_t *clip, double least)
{
	if (heard(clip, "clicks") >= fmax(least, j_real(clip, "seconds") * CLICKS_PER_SECOND))
		return text("%.0f clicks in %.1f s", heard(clip, "clicks"),
			    j_real(clip, "seconds"));
	return NULL;
}

static const char *clicks(const json_t *clip, const json_t *route)
{
	return clicks_from(clip, CLICKS_FAULT);
}

static const char *purity_text(const json_t *clip)
{
	return text("%.1f%% of the power is in one or two frequencies",
		    100 - 100 * pow(10, -heard(clip, "purity_db") / 10));
}

static const char *timbre_text(const json_t *clip)
{
	return text("the spectrum changes by only %.1f dB", heard(clip, "timbre_db"));
}

static const char *voiced_text(const json_t *clip)
{
	return text("%.0f%% of the sound has a pitch", 100 * heard(clip, "voiced_share"));
}

static const char *noise(const json_t *clip, const json_t *route)
{
	if (!has_voice(clip) && heard(clip, "timbre_db") < TIMBRE_FAULT_DB)
		return text("noise in place of speech: %s, and %s", voiced_text(clip),
			    timbre_text(clip));
	return NULL;
}

static const char *tone(const json_t *clip, const json_t *route)
{
	if (!outlasts_a_syllable(clip))
		return NULL;
	if (heard(clip, "purity_db") > PURITY_FAULT_DB)
		return text("a tone in place of speech: %s", purity_text(clip));
	if (heard(clip, "timbre_db") < TIMBRE_FAULT_DB)
		return text("a hum or buzz in place of speech: %s", timbre_text(clip));
	return NULL;
}

static const char *clipping(const json_t *clip, const json_t *route)
{
	if (heard(clip, "clipped_share") > CLIPPED_MAX)
		return text("heavy clipping, of %.0f%% of the samples",
			    100 * heard(clip, "clipped_share"));
	if (heard(clip, "crowded_share") > CROWDED_FAULT && outlasts_a_syllable(clip))
		return text("heavy clipping, with %.0f%% of the loud samples near the peak",
			    100 * heard(clip, "crowded_share"));
	return NULL;
}

/*
 * Describes a loop of at least `least` seconds, or returns NULL. If the text itself repeats, as
 * much repeated audio as that part could take to say is allowed.
 */
static const char *loop_from(const json_t *clip, double least)
{
	double seconds = heard(clip, "loop_seconds");

	if (seconds >= least && seconds > repeated_seconds(j_show(clip, "text")) * LENGTH_FACTOR)
		return text("sound that repeats itself every %.2f s, for %.1f s",
			    heard(clip, "loop_period_seconds"), seconds);
	return NULL;
}

/* Steady noise also resembles itself, so it is reported as noise and not as a loop. */
static const char *loop(const json_t *clip, const json_t *route)
{
	if (heard(clip, "noise_seconds") >= heard(clip, "loop_seconds"))
		return NULL;
	return loop_from(clip, LOOP_FAULT);
}

static const char *hum_within(const json_t *clip, double depth)
{
	if (heard(clip, "hum_db") < depth && outlasts_a_syllable(clip))
		return text("a steady hum at %.0f Hz, only %.0f dB below the speech",
			    heard(clip, "hum_hz"), heard(clip, "hum_db"));
	return NULL;
}

static const char *hum(const json_t *clip, const json_t *route)
{
	return hum_within(clip, HUM_FAULT_DB);
}

static const char *background_within(const json_t *clip, double depth)
{
	if (heard(clip, "range_db") < depth)
		return text("constant background noise, only %.0f dB below the speech",
			    heard(clip, "range_db"));
	return NULL;
}

static const char *background(const json_t *clip, const json_t *route)
{
	return outlasts_a_syllable(clip) ? background_within(clip, RANGE_FAULT_DB) : NULL;
}

static const char *ending_text(const json_t *clip)
{
	return text("after %.1f s, only %.0f dB below its usual level", j_real(clip, "seconds"),
		    heard(clip, "ending_db"));
}

/*
 * True if the clip ends less than `depth` dB below its usual level, with no silence after it. An
 * abrupt end followed by silence is not a fault, because espeak-ng ends many sentences that way.
 */
static bool ends_within(const json_t *clip, double depth)
{
	return heard(clip, "ending_db") < depth && heard(clip, "padding_seconds") < PADDING_MIN;
}

static const char *cut_off(const json_t *clip, const json_t *route)
{
	if (ends_within(clip, ENDING_FAULT_DB))
		return text("sound that is cut off %s", ending_text(clip));
	return NULL;
}

/*
 * Detects a long, quiet tail after the speech. A loud tail with no pitch is not a fault, only a
 * doubt, because it may be a creaky voice whose pitch is too low to measure.
 */
static const char *dead_tail(const json_t *clip, const json_t *route)
{
	if (has_voice(clip) && heard(clip, "tail_seconds") > TAIL_MAX &&
	    heard(clip, "fade_seconds") > TAIL_MAX)
		return text("silence or noise for %.1f s after the speech",
			    heard(clip, "tail_seconds"));
	return NULL;
}

static const char *same(const json_t *clip, const json_t *route)
{
	return j_get(clip, "same_as") ? text("the same audio for \"%s\" as for \"%s\"",
					     j_show(clip, "text"), j_show(clip, "same_as")) :
					NULL;
}

const struct symptom clip_faults[] = {
	{ "error", failed_request, "read the engine's log" },
	{ "empty", empty,
	  "look in the engine's log for an allocation that failed; if it was the vocoder's, run that on the CPU" },
	{ "non-finite", non_finite,
	  "the backend's arithmetic overflows; try the model at a higher precision, or another backend" },
	{ "runaway", runaway,
	  "the model misses its stop token, or the frame limit is too low for the text; --reference shows whether the backend is the cause" },
	{ "silent", silent,
	  "check that the model and its codec belong together; --reference shows whether the backend is the cause" },
	{ "length", wrong_length,
	  "save the audio with --keep-audio and listen to it; check that the model and the voice support the text's language" },
	{ "swapped", swapped,
	  "the samples are big-endian, or a stream has a stray byte; have the server send 16-bit little-endian PCM, and check the profile's stream format" },
	{ "noise", noise, FIX_WEIGHTS },
	{ "tone", tone, FIX_WEIGHTS },
	{ "loop", loop,
	  "the model is stuck; raise its repetition penalty or temperature, or try it at a higher precision" },
	{ "clicks", clicks,
	  "if only streamed clips click, the server joins its chunks badly or gives each a header; otherwise --reference shows whether the backend is the cause" },
	{ "clipping", clipping,
	  "turn down the engine's volume or gain; if it has none, --reference shows whether the backend is the cause" },
	{ "hum", hum, FIX_WEIGHTS },
	{ "background", background,
	  "if the voice is cloned, give it a cleaner recording; otherwise " FIX_WEIGHTS },
	{ "cut-off", cut_off,
	  "raise the server's limit on tokens or frames, and look in its log for a stream that ended early" },
	{ "dead-tail", dead_tail,
	  "the model is late with its stop token, or the server pads the audio; --reference shows whether the backend is the cause" },
	{ "same", same,
	  "the server ignores the text or answers from a cache; check that --engine names this server, since that decides which request field carries the text" },
	{},
};

static const char *unheard(const json_t *clip, const json_t *route)
{
	if (j_get(clip, "heard"))
		return NULL;
	return text("%.2f s at %s Hz is outside the range that can be analyzed",
		    j_real(clip, "seconds"), j_show(clip, "sample_rate"));
}

static const char *unvoiced(const json_t *clip, const json_t *route)
{
	if (!has_voice(clip))
		return text("a whisper or noise: %s", voiced_text(clip));
	if (heard(clip, "noise_seconds") > NOISE_MAX)
		return text("a whisper or noise for %.1f s of the clip",
			    heard(clip, "noise_seconds"));
	return NULL;
}

static const char *monotonous(const json_t *clip, const json_t *route)
{
	if (heard(clip, "purity_db") > PURITY_DOUBT_DB)
		return text("a vowel or a tone: %s", purity_text(clip));
	if (heard(clip, "timbre_db") < TIMBRE_DOUBT_DB)
		return text("a vowel or a buzz: %s", timbre_text(clip));
	return loop_from(clip, LOOP_DOUBT);
}

static const char *unclean(const json_t *clip, const json_t *route)
{
	if (heard(clip, "crowded_share") > CROWDED_DOUBT)
		return text("%.0f%% of the loud samples are near the peak",
			    100 * heard(clip, "crowded_share"));
	return either(
		either(hum_within(clip, HUM_DOUBT_DB), background_within(clip, RANGE_DOUBT_DB)),
		clicks_from(clip, CLICKS_DOUBT));
}

static const char *unfinished(const json_t *clip, const json_t *route)
{
	double needed = speaking_seconds(either(j_str(clip, "text"), ""));
	double pace_min = heard(clip, "ending_db") < ENDING_FAULT_DB ? PACE_ABRUPT_MIN : PACE_MIN;

	if (ends_within(clip, ENDING_DOUBT_DB) ||
	    (heard(clip, "fade_seconds") < FADE_MIN && heard(clip, "ending_db") < ENDING_FADED_DB))
		return text("speech that may be cut off %s", ending_text(clip));
	if (needed > PACE_TEXT_SECONDS && heard(clip, "speech_seconds") < needed * pace_min)
		return text("only %.1f s of speech for a text that needs about %.1f s",
			    heard(clip, "speech_seconds"), needed);
	return NULL;
}

static const char *gap(const json_t *clip, const json_t *route)
{
	return heard(clip, "gap_seconds") > GAP_MAX ?
		       text("a gap of %.1f s with no voice", heard(clip, "gap_seconds")) :
		       NULL;
}

const struct symptom clip_doubts[] = {
	{ "unheard", unheard, "give a --text that takes from a second to a few minutes to say" },
	{ "unvoiced", unvoiced, "try a --voice that does not whisper, or " FIX_LISTEN },
	{ "monotonous", monotonous, FIX_LONGER },
	{ "unclean", unclean, "try another --voice, or " FIX_LISTEN },
	{ "unfinished", unfinished, FIX_LISTEN },
	{ "gap", gap, FIX_LISTEN },
	{},
};

static const char *first_symptom(const struct symptom *table, const json_t *clip,
				 const json_t *route)
{
	while (table->name && !table->describe(clip, route))
		table++;
	return table->name;
}

const char *clip_fault(const json_t *clip, const json_t *route)
{
	return first_symptom(clip_faults, clip, route);
}

/*
 * Returns the mean difference in dB between two loudness outlines. An outline has one character for
 * each time step, and consecutive character codes are 1 dB apart.
 */
static double outline_distance(const char *a, const char *b)
{
	size_t n = strlen(a);
	double sum = 0;

	if (n == 0 || strlen(b) != n)
		return HUGE_VAL;
	for (size_t i = 0; i < n; i++)
		sum += abs(a[i] - b[i]);
	return sum / (double)n;
}

/*
 * True if two clips are the same audio. Comparing the loudness outlines also finds a duplicate with
 * different gain, different padding or a little noise.
 */
static bool same_audio(const json_t *a, const json_t *b)
{
	double seconds = heard(a, "outline_seconds");

	if (j_is(a, "digest", j_str(b, "digest")))
		return true;
	return seconds >= SAME_SECONDS_MIN &&
	       fabs(heard(b, "outline_seconds") - seconds) <= seconds * SAME_LENGTH &&
	       outline_distance(j_show(a, "heard.outline"), j_show(b, "heard.outline")) <
		       SAME_OUTLINE_DB;
}

/* True if more than half of the words differ. Texts that are closer than that may sound alike. */
static bool texts_differ(const char *a, const char *b)
{
	struct word_errors difference = word_errors_between(a, b);

	return 2 * difference.errors > max64(difference.words, difference.heard);
}

static const char *earlier_text(const json_t *clips, const json_t *clip)
{
	J_FOREACH(earlier, clips) {
		if (earlier == clip)
			break;
		if (same_audio(earlier, clip) &&
		    texts_differ(j_show(earlier, "text"), j_show(clip, "text")))
			return j_show(earlier, "text");
	}
	return NULL;
}

void judge_clips(json_t *clips, const json_t *route)
{
	J_FOREACH(clip, clips) {
		j_set_str(clip, "same_as", earlier_text(clips, clip));
		j_set_str(clip, "fault", clip_fault(clip, route));
		j_set_str(clip, "doubt",
			  j_get(clip, "fault") ? NULL : first_symptom(clip_doubts, clip, route));
	}
}
