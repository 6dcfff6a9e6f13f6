/* Checks how much speech synthesis slows down an LLM server on the same host (the "neighbor"). */
#include "rules/checks/verify/verify.h"

#define DEFAULT_MAX_SLOWDOWN 2.0
#define OVERLAP_MIN 0.8
/* Fraction of a prompt that may be cached. A chat template's first tokens always are. */
#define CACHED_SHARE_MAX 0.25

/* A smaller delay of the first token, in seconds, is neither noticeable nor reliably measured. */
#define FIRST_TOKEN_NOISE 0.1

/* The LLM server's timings under one condition: alone, or during speech synthesis. */
struct arm {
	struct spread first_token, rate;
};

static struct arm arm_of(const json_t *trials)
{
	return (struct arm){ spread_of(trials, "first_token_seconds"),
			     spread_of(trials, "tokens_per_second") };
}

static const char *first_of(const json_t *trials, const char *key)
{
	J_FOREACH(trial, trials)
		if (j_get(trial, key))
			return j_str(trial, key);
	return NULL;
}

static const char *cache_use(const json_t *trials)
{
	J_FOREACH(trial, trials)
		if (j_int(trial, "prompt_tokens") > 0 &&
		    j_real(trial, "cached_tokens") >
			    j_real(trial, "prompt_tokens") * CACHED_SHARE_MAX)
			return text("%s of a prompt's %s tokens came from a cache",
				    j_show(trial, "cached_tokens"), j_show(trial, "prompt_tokens"));
	return NULL;
}

/* Returns why the LLM server's timings with and without speech cannot be compared, or NULL. */
static const char *why_not_comparable(const json_t *seen, struct arm alone, struct arm together)
{
	const json_t *trials = j_get(seen, "together");
	const char *cached = either(cache_use(trials), cache_use(j_get(seen, "alone")));
	double overlap = spread_of(trials, "overlap").min;

	if (first_of(trials, "speech_error"))
		return text("the engine %s", first_of(trials, "speech_error"));
	if (overlap < OVERLAP_MIN)
		return text("a synthesis was in flight for only %.0f%% of the request",
			    overlap * 100);
	if (cached)
		return cached;
	if (alone.rate.n == 0 || together.rate.n == 0)
		return "the tokens came all at once, so their rate is unknown";
	if (alone.first_token.median > 2 * together.first_token.median + FIRST_TOKEN_NOISE ||
	    together.rate.median > 2 * alone.rate.median)
		return "the neighbor was far slower alone, so it was still warming up or had other work";
	return NULL;
}

static const char *comparison(const char *what, double ratio, struct spread alone,
			      struct spread together, const char *unit)
{
	if (alone.n == 0 || together.n == 0)
		return NULL;
	return text("%s x%.2f, %s alone and %s with speech", what, ratio, spread_text(alone, unit),
		    spread_text(together, unit));
}

static json_t *compare_arms(const struct plan *plan, struct findings *out, const json_t *seen)
{
	struct arm alone = arm_of(j_get(seen, "alone")), together = arm_of(j_get(seen, "together"));
	double limit = given_or(plan->request->max_slowdown, DEFAULT_MAX_SLOWDOWN);
	double first = together.first_token.median / alone.first_token.median;
	double decode =
		alone.rate.n && together.rate.n ? alone.rate.median / together.rate.median : -1;
	bool late = first > limit &&
		    together.first_token.median > alone.first_token.median + FIRST_TOKEN_NOISE;
	/* Other load also slows the baseline requests, so it could hide the cost of speech. */
	const char *doubt =
		either(why_not_comparable(seen, alone, together), timing_interference(plan));
	json_auto_t *parts = json_array();
	json_t *finding;

	j_add_str(parts, comparison("time to first token", first, alone.first_token,
				    together.first_token, " s"));
	j_add_str(parts, comparison("time for each token", decode, alone.rate, together.rate,
				    " tokens/s"));
	if (doubt) {
		finding = unknown(out, "inconclusive, since %s: %s", doubt, j_join(parts, "; "));
		fix(finding, "",
		    "measure again when both servers are otherwise idle, with --neighbor-runs 3");
	} else if (late || decode > limit) {
		finding = fail(out, "speech slows the neighbor beyond the limit of x%g: %s", limit,
			       j_join(parts, "; "));
		fix(finding, "",
		    "give the engine a device of its own, or accept the cost with --max-slowdown");
	} else {
		finding = pass(out, "%s", j_join(parts, "; "));
	}
	j_set_real(evidence(finding), "first_token_ratio", first);
	j_set_real(evidence(finding), "decode_ratio", decode);
	j_set_real(evidence(finding), "limit", limit);
	j_set_str(evidence(finding), "inconclusive", doubt);
	return finding;
}

void judge_contention(const struct plan *plan, struct findings *out)
{
	const json_t *seen = j_get(plan->observations, "neighbor");
	const char *alone = either(j_str(seen, "error"), first_of(j_get(seen, "alone"), "error"));
	const char *together = first_of(j_get(seen, "together"), "error");
	json_t *finding;

	out->device = verify_device(plan);
	if (!seen)
		return;
	if (together) {
		finding = fail(out, "with a synthesis in flight, the neighbor at %s %s",
			       j_show(seen, "url"), together);
		fix(finding, "",
		    "read the neighbor's log; if it ran short of memory or time, give the engine a device of its own");
	} else if (alone) {
		finding = unknown(out, "the neighbor at %s %s", j_show(seen, "url"), alone);
		fix(finding, "",
		    "check its URL; a key goes in TTS_PREFLIGHT_NEIGHBOR_API_KEY or --neighbor-key-file");
	} else if (!j_get(seen, "together")) {
		finding = unknown(out, "the engine did not speak, so the neighbor was not timed");
	} else {
		finding = compare_arms(plan, out, seen);
	}
	json_object_update(evidence(finding), (json_t *)seen);
}
