/* Is the speech sound? */
#include <inttypes.h>
#include <math.h>

#include "lib/audio/audio.h"
#include "rules/checks/verify/verify.h"

#define SILENCE_RMS 0.005 /* speech is near 0.06, and a broken vocoder's hiss near 0.0005 */
#define RUNAWAY_SHARE 0.9 /* of the frame cap */
#define LENGTH_FACTOR 3
#define LENGTH_SLACK 2 /* seconds of silence at the ends */
#define SIGNIFICANCE 0.05

static const char *failed_request(const json_t *clip, const json_t *route)
{
	return j_get(clip, "error") ? text("the server %s", j_str(clip, "error")) : NULL;
}

static const char *empty(const json_t *clip, const json_t *route)
{
	return j_real(clip, "seconds") > 0 ?
		       NULL :
		       text("no audio in a reply of %s bytes", j_show(clip, "bytes"));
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
	return text("speech that ran on for %.1f s, to the cap of %s frames",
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

	if (seconds >= needed / LENGTH_FACTOR && seconds <= needed * LENGTH_FACTOR + LENGTH_SLACK)
		return NULL;
	return text("%.1f s of audio for a text that needs about %.1f s", seconds, needed);
}

/* A clip has the first fault that applies. */
static const struct fault {
	const char *name;
	const char *(*describe)(const json_t *clip, const json_t *route);
	const char *fix;
} faults[] = {
	{ "error", failed_request, "read the engine's log" },
	{ "empty", empty,
	  "look in the engine's log for an allocation that failed; if it was the vocoder's, run that on the CPU" },
	{ "non-finite", non_finite,
	  "the backend's arithmetic overflows; try the model at a higher precision, or another backend" },
	{ "runaway", runaway,
	  "the model misses its stop token, or the cap is too low for the text; --reference tells whether the backend is the cause" },
	{ "silent", silent,
	  "check that the model and its codec belong together; --reference tells whether the backend is the cause" },
	{ "length", wrong_length,
	  "listen to it, with --keep-audio, and check that the model and the voice know the text's language" },
};

const char *clip_fault(const json_t *clip, const json_t *route)
{
	FOREACH_ROW(fault, faults)
		if (fault->describe(clip, route))
			return fault->name;
	return NULL;
}

static const json_t *route_of(const struct plan *plan)
{
	return j_get(plan->profile, "speech");
}

/* A new copy of the clips, each with its "fault". */
static json_t *judged_clips(const struct plan *plan, const json_t *observation)
{
	json_t *clips = json_deep_copy(j_get(observation, "clips"));

	J_FOREACH(clip, clips)
		j_set_str(clip, "fault", clip_fault(clip, route_of(plan)));
	return clips;
}

/* With NULL, the clips that have any fault. */
static int64_t count_faults(const json_t *clips, const char *name)
{
	int64_t n = 0;

	J_FOREACH(clip, clips)
		n += name ? j_is(clip, "fault", name) : j_get(clip, "fault") != NULL;
	return n;
}

static void store_clips(json_t *to, const json_t *observation, json_t *clips)
{
	j_set(to, "url", j_get(observation, "url"));
	j_set_int(to, "runs", (int64_t)json_array_size(clips));
	j_set_int(to, "failures", count_faults(clips, NULL));
	FOREACH_ROW(fault, faults)
		j_set_int(j_object(to, "faults"), fault->name, count_faults(clips, fault->name));
	j_set(to, "clips", clips);
}

static const char *refusal_text(const json_t *observation)
{
	return text("%s%s %s", j_show(observation, "url"), j_show(observation, "stage"),
		    j_show(observation, "error"));
}

static void fix_refusal(json_t *finding, const struct plan *plan, int64_t status)
{
	if (status == 401 || status == 403)
		fix(finding, "",
		    "give the server's key in TTS_PREFLIGHT_API_KEY or by --api-key-file");
	else if (status / 100 == 3)
		fix(finding, "", "if that is the server that you mean, give its URL");
	else if (status / 100 == 4)
		fix(finding, "",
		    "the request was that of %s; name the server's own --engine, or the --voice or --speech-model that it wants",
		    plan_engine(plan));
	else
		fix_read_log(
			fix(finding, "",
			    "check the URL and the engine's log; one that is slow needs a longer --wait or --request-timeout"),
			plan);
}

static const char *unrepeatable(const json_t *observation)
{
	const json_t *first = json_array_get(j_get(observation, "clips"), 0);
	const json_t *again = j_get(observation, "repeat");

	if (!again || j_is(again, "digest", j_str(first, "digest")))
		return NULL;
	if (j_get(again, "error"))
		return text("asked to repeat the first, the server %s", j_str(again, "error"));
	return text("one text and seed gave different audio, of %.2f and %.2f s",
		    j_real(first, "seconds"), j_real(again, "seconds"));
}

static json_t *found_faults(const struct plan *plan, struct findings *out, const json_t *clips,
			    const char *differs)
{
	json_auto_t *parts = json_array();
	const char *remedy = NULL;

	FOREACH_ROW(fault, faults) {
		const json_t *example = j_find(clips, "fault", fault->name);

		if (!example)
			continue;
		j_add_str(parts,
			  text("%" PRId64 " of %zu: %s", count_faults(clips, fault->name),
			       json_array_size(clips), fault->describe(example, route_of(plan))));
		remedy = either(remedy, fault->fix);
	}
	j_add_str(parts, differs);

	json_t *finding = fail(out, "%s", j_join(parts, "; "));
	fix_read_log(
		fix(finding, "", "%s",
		    either(remedy,
			   "try again while the server has no other requests; if it stays, --reference tells whether the backend is the cause")),
		plan);
	return finding;
}

void judge_speech(const struct plan *plan, struct findings *out)
{
	const json_t *seen = j_get(plan->observations, "speech");
	json_auto_t *clips = judged_clips(plan, seen);
	const char *differs = unrepeatable(seen);
	json_t *finding;

	out->device = verify_device(plan);
	if (j_get(seen, "skipped")) {
		skip(out, "%s", j_str(seen, "skipped"));
	} else if (j_get(seen, "library")) {
		fix_install(
			unknown(out, "nothing was asked of the server: %s", j_str(seen, "library")),
			&plan->host,
			j_is(plan->host.census, "host.distribution", "debian") ?
				"curl libsndfile1" :
				"curl libsndfile");
	} else if (j_get(seen, "error")) {
		finding = fail(out, "%s", refusal_text(seen));
		json_object_update(evidence(finding), (json_t *)seen);
		fix_refusal(finding, plan, j_int(seen, "status"));
	} else if (clips) {
		finding = count_faults(clips, NULL) || differs ?
				  found_faults(plan, out, clips, differs) :
				  pass(out, "%zu of %zu syntheses are sound%s",
				       json_array_size(clips), json_array_size(clips),
				       j_get(seen, "repeat") ?
					       ", and a seed gives the same audio again" :
					       "");
		store_clips(evidence(finding), seen, clips);
		j_set(evidence(finding), "repeatable",
		      j_get(seen, "repeat.digest") ? json_boolean(!differs) : NULL);
	}
}

static double log_choose(int64_t n, int64_t k)
{
	return lgamma((double)n + 1) - lgamma((double)k + 1) - lgamma((double)(n - k) + 1);
}

/* Fisher's exact test: the chance of k or more in n, were `others` in m drawn at the same rate. */
static double chance_of_excess(int64_t k, int64_t n, int64_t others, int64_t m)
{
	double chance = 0;

	for (int64_t i = k; i <= min64(n, k + others); i++)
		chance += exp(log_choose(n, i) + log_choose(m, k + others - i) -
			      log_choose(n + m, k + others));
	return fmin(chance, 1);
}

static json_t *compare_rates(const struct plan *plan, struct findings *out, const json_t *own,
			     const json_t *theirs)
{
	int64_t k = count_faults(own, NULL), n = (int64_t)json_array_size(own);
	int64_t others = count_faults(theirs, NULL), m = (int64_t)json_array_size(theirs);
	double chance = chance_of_excess(k, n, others, m);
	const char *rates = text("%" PRId64 " of %" PRId64 " syntheses fail here, and %" PRId64
				 " of %" PRId64 " on the reference",
				 k, n, others, m);
	bool differs_here_only = unrepeatable(j_get(plan->observations, "speech")) &&
				 !unrepeatable(j_get(plan->observations, "reference"));
	json_t *finding;

	if (chance < SIGNIFICANCE || differs_here_only) {
		finding = fail(out, "%s%s: the backend is the cause", rates,
			       differs_here_only ? ", and only there does a seed repeat" :
						   text(" (p = %.2g)", chance));
		fix(finding, "rebuild", "use another backend for this model");
	} else if (k * m > others * n) {
		finding = unknown(out, "%s, which chance could explain (p = %.2g)", rates, chance);
		fix(finding, "", "give more --runs");
	} else {
		finding = pass(out, "%s%s", rates, k ? ", so the backend is not the cause" : "");
	}
	j_set_real(evidence(finding), "p_value", chance);
	return finding;
}

void judge_reference(const struct plan *plan, struct findings *out)
{
	const json_t *seen = j_get(plan->observations, "reference");
	json_auto_t *own = judged_clips(plan, j_get(plan->observations, "speech"));
	json_auto_t *theirs = judged_clips(plan, seen);
	const json_t *unanswered = j_find(theirs, "fault", "error");

	out->device = verify_device(plan);
	if (j_get(seen, "error") || unanswered)
		fix(unknown(out, "there is nothing to compare with: %s",
			    unanswered ?
				    text("%s %s", j_show(seen, "url"), j_str(unanswered, "error")) :
				    refusal_text(seen)),
		    "",
		    "check the reference's URL and key; a slow one needs a longer --request-timeout");
	else if (own && theirs)
		store_clips(evidence(compare_rates(plan, out, own, theirs)), seen, theirs);
}
