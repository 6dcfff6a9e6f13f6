/* Checks that the engine said the right words, by the word error rate of a transcript. */
#include <inttypes.h>

#include "rules/checks/verify/verify.h"
#include "rules/checks/verify/word-errors.h"

#define DEFAULT_MAX_WER 0.3
#define QUOTE_MAX 160

/* Running totals of the word errors in the transcripts. */
struct tally {
	json_t *sentences;
	const json_t *worst;
	int64_t words, errors;
	size_t over_limit, unheard;
};

static void tally_add(struct tally *t, const char *said, const char *heard, double limit)
{
	struct word_errors found = word_errors_between(said, heard);

	if (found.words == 0)
		return;
	/*
	 * An empty transcript may come from a broken transcriber, so it does not fail the engine.
	 */
	if (found.heard == 0) {
		t->unheard++;
		return;
	}

	json_t *sentence = j_add_object(t->sentences);
	double rate = (double)found.errors / (double)found.words;

	j_set_str(sentence, "text", said);
	j_set_str(sentence, "heard", heard);
	j_set_str(sentence, "unit", found.by_characters ? "character" : "word");
	j_set_int(sentence, "length", found.words);
	j_set_int(sentence, "errors", found.errors);
	j_set_real(sentence, "error_rate", rate);
	t->words += found.words;
	t->errors += found.errors;
	t->over_limit += rate > limit;
	if (rate > j_real(t->worst, "error_rate"))
		t->worst = sentence;
}

static const char *quoted(const char *s)
{
	size_t n = strnlen(s, QUOTE_MAX);

	while ((s[n] & 0xc0) == 0x80) /* Do not cut inside a UTF-8 character. */
		n--;
	return text("\"%.*s%s\"", (int)n, s, s[n] ? "..." : "");
}

static json_t *found_wrong_words(struct findings *out, const struct tally *t, double limit)
{
	json_t *finding = fail(
		out,
		"%zu of %zu syntheses have a %s error rate over the limit of %g%%; at worst %.0f%%, where %s was heard as %s",
		t->over_limit, json_array_size(t->sentences), j_show(t->worst, "unit"), limit * 100,
		j_real(t->worst, "error_rate") * 100, quoted(j_show(t->worst, "text")),
		quoted(j_show(t->worst, "heard")));

	fix(finding, "",
	    "save the audio with --keep-audio and listen to it; if the voice is for another language, give a --text in that language");
	fix(finding, "",
	    "if it sounds right, give --transcriber-language, a larger --transcriber-model or a higher --max-wer");
	return finding;
}

static json_t *found_transcriber_failure(struct findings *out, const json_t *seen)
{
	json_t *finding = unknown(out, "the words were not checked: the transcriber at %s %s",
				  j_show(seen, "url"), j_show(seen, "error"));
	int64_t status = j_int(seen, "status");

	if (status == 401 || status == 403)
		fix(finding, "",
		    "give its key in TTS_PREFLIGHT_TRANSCRIBER_API_KEY or by --transcriber-key-file");
	else if (status / 100 == 4)
		fix(finding, "",
		    "check its URL, and give the --transcriber-model or --transcriber-language that it wants");
	else
		fix(finding, "",
		    "check the transcriber's URL and its log; a slow one needs a longer --request-timeout");
	return finding;
}

static json_t *conclude(struct findings *out, const json_t *seen, const struct tally *t,
			double limit)
{
	size_t compared = json_array_size(t->sentences);
	json_t *finding;

	if (t->over_limit > 0)
		return found_wrong_words(out, t, limit);
	if (j_get(seen, "error"))
		return found_transcriber_failure(out, seen);
	if (t->unheard > 0) {
		finding =
			unknown(out, "the transcriber at %s heard no words in %zu of %zu syntheses",
				j_show(seen, "url"), t->unheard, t->unheard + compared);
		fix(finding, "",
		    "save the audio with --keep-audio and listen to it; if it sounds right, the transcriber is at fault");
		return finding;
	}
	if (compared == 0)
		return unknown(out, "the words were not checked, as there were none to compare");
	return pass(
		out,
		"%s error rate %.0f%% over %zu %s, and %.0f%% at worst, where the limit is %g%%",
		j_show(t->worst, "unit"), 100.0 * (double)t->errors / (double)t->words, compared,
		compared == 1 ? "synthesis" : "syntheses", j_real(t->worst, "error_rate") * 100,
		limit * 100);
}

static void judge_transcripts(const struct plan *plan, struct findings *out, const json_t *seen)
{
	const json_t *clips = j_get(plan->observations, "speech.clips");
	double limit = given_or(plan->request->max_wer, DEFAULT_MAX_WER);
	json_auto_t *sentences = json_array();
	struct tally t = { sentences };

	J_FOREACH_STR(heard, j_get(seen, "transcripts"))
		tally_add(&t, j_show(json_array_get(clips, J_INDEX(heard)), "text"), heard, limit);

	json_t *figures = evidence(conclude(out, seen, &t, limit));
	j_set(figures, "url", j_get(seen, "url"));
	j_set_real(figures, "limit", limit);
	j_set_real(figures, "error_rate", t.words > 0 ? (double)t.errors / (double)t.words : -1);
	j_set_real(figures, "worst_error_rate", j_real(t.worst, "error_rate"));
	j_set(figures, "sentences", sentences);
}

void judge_words(const struct plan *plan, struct findings *out)
{
	const json_t *seen = j_get(plan->observations, "transcriber");

	out->device = verify_device(plan);
	if (seen)
		judge_transcripts(plan, out, seen);
	else if (plan->request->transcriber)
		skip(out, "the words were not checked, as there was no speech to transcribe");
	else if (verify_got_audio(plan))
		settled_by(
			skip(out,
			     "the words were not checked; to check them, name a speech-to-text server with --transcriber URL"),
			plan->request->audio ?
				"tts-preflight verify --audio FILE --text TEXT --transcriber URL" :
				"tts-preflight verify --transcriber URL");
}
