/* Checks that the engine's replies are valid speech. */
#include "rules/checks/verify/speech.h"

#include <inttypes.h>

#include "rules/checks/verify/clip.h"
#include "rules/checks/verify/verify.h"
#include "rules/checks/verify/word-errors.h"

/* These cards have no tensor cores, and cuDNN is known to return NaN on them in half precision. */
#define HALF_PRECISION_SUSPECTS "*GTX 16[0-9]0*"

static const json_t *route_of(const struct plan *plan)
{
	return j_get(plan->profile, "speech");
}

json_t *judged_clips(const struct plan *plan, const json_t *observation)
{
	json_t *clips = json_deep_copy(j_get(observation, "clips"));

	judge_clips(clips, route_of(plan));
	return clips;
}

int64_t count_clips(const json_t *clips, const char *key, const char *name)
{
	int64_t n = 0;

	J_FOREACH(clip, clips)
		n += name ? j_is(clip, key, name) : j_get(clip, key) != NULL;
	return n;
}

void store_clips(json_t *to, const json_t *observation, json_t *clips)
{
	j_set(to, "url", j_get(observation, "url"));
	j_set_int(to, "runs", (int64_t)json_array_size(clips));
	j_set_int(to, "failures", count_clips(clips, "fault", NULL));
	for (const struct symptom *fault = clip_faults; fault->name; fault++)
		j_set_int(j_object(to, "faults"), fault->name,
			  count_clips(clips, "fault", fault->name));
	j_set_int(to, "unproven", count_clips(clips, "doubt", NULL));
	j_set(to, "clips", clips);
}

const char *refusal_text(const json_t *observation)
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
		fix(finding, "", "if the redirect leads to the right server, give that URL");
	else if (status / 100 == 4)
		fix(finding, "",
		    "the request was sent in the format of %s; give the right --engine for this server, or the --voice or --speech-model that it expects",
		    streq(plan_engine(plan), "generic") ? "OpenAI's API" : plan_engine(plan));
	else
		fix_read_log(
			fix(finding, "",
			    "check the URL and the engine's log; a slow engine needs a longer --wait or --request-timeout"),
			plan);
}

const char *unrepeatable(const json_t *observation)
{
	const json_t *first = json_array_get(j_get(observation, "clips"), 0);
	const json_t *again = j_get(observation, "repeat");

	if (!again || j_is(again, "digest", j_str(first, "digest")))
		return NULL;
	if (j_get(again, "error"))
		return text("when the first request was repeated, the server %s",
			    j_str(again, "error"));
	return text("the same text and seed gave different audio, of %.2f and %.2f s",
		    j_real(first, "seconds"), j_real(again, "seconds"));
}

/*
 * Adds to `parts` a description of each symptom in `table` that some clip has under `key`. Returns
 * the fix for the first such symptom, or NULL.
 */
static const char *describe_symptoms(const struct plan *plan, const json_t *clips, const char *key,
				     const struct symptom *table, json_t *parts)
{
	const char *remedy = NULL;

	for (const struct symptom *symptom = table; symptom->name; symptom++) {
		const json_t *example = j_find(clips, key, symptom->name);

		if (!example)
			continue;
		j_add_str(parts,
			  text("%" PRId64 " of %zu: %s", count_clips(clips, key, symptom->name),
			       json_array_size(clips), symptom->describe(example, route_of(plan))));
		remedy = either(remedy, symptom->fix);
	}
	return remedy;
}

/*
 * If a clip is silent or not finite, returns a local GPU that is known to cause that in half
 * precision. Otherwise returns NULL.
 */
static const json_t *half_precision_suspect(const struct plan *plan, const json_t *clips)
{
	if ((!plan->request->audio && !j_true(plan->observations, "local")) ||
	    (!j_find(clips, "fault", "silent") && !j_find(clips, "fault", "non-finite")))
		return NULL;
	J_FOREACH(device, census_devices(plan->host.census))
		if (in_globs(HALF_PRECISION_SUSPECTS, j_str(device, "name")) &&
		    (!verify_device(plan) || verify_device(plan) == device))
			return device;
	return NULL;
}

static json_t *found_faults(const struct plan *plan, struct findings *out, const json_t *clips,
			    const char *differs)
{
	json_auto_t *parts = json_array();
	const char *remedy = describe_symptoms(plan, clips, "fault", clip_faults, parts);

	j_add_str(parts, differs);
	J_FOREACH_STR(assignment, j_get(plan->observations, "dead_paths"))
		j_add_str(parts,
			  text("the environment variable %s names a path that does not exist",
			       printable(assignment)));

	json_t *finding = fail(out, "%s", j_join(parts, "; "));
	const json_t *suspect = half_precision_suspect(plan, clips);

	if (j_get(plan->observations, "dead_paths"))
		fix(finding, "restart",
		    "point that environment variable at the real path, or remove it");
	if (suspect)
		fix(finding, "",
		    "half precision is a known cause of this on the %s; run the model in float32, or compare it with a run on the CPU",
		    j_str(suspect, "name"));
	fix_read_log(
		fix(finding, "", "%s",
		    either(remedy,
			   "try again while the server has no other requests; if the problem persists, --reference shows whether the backend is the cause")),
		plan);
	return finding;
}

static json_t *found_doubts(const struct plan *plan, struct findings *out, const json_t *clips)
{
	json_auto_t *parts = json_array();
	const char *remedy = describe_symptoms(plan, clips, "doubt", clip_doubts, parts);
	json_t *finding = unknown(out, "not proven to be speech: %s", j_join(parts, "; "));

	fix(finding, "", "%s", remedy);
	return finding;
}

static json_t *judge_syntheses(const struct plan *plan, struct findings *out, const json_t *seen,
			       const json_t *clips)
{
	size_t n = json_array_size(clips);

	if (count_clips(clips, "fault", NULL) || unrepeatable(seen))
		return found_faults(plan, out, clips, unrepeatable(seen));
	if (count_clips(clips, "doubt", NULL))
		return found_doubts(plan, out, clips);
	if (plan->request->audio)
		return pass(out, "%s is valid speech", plan->request->audio);
	return pass(out, "%zu of %zu syntheses are valid speech%s", n, n,
		    j_get(seen, "repeat") ? ", and a seed gives the same audio again" : "");
}

/* Clears the doubt of each clip in which the transcriber recognized every word. Faults remain. */
static void settle_doubts(json_t *clips, const json_t *transcripts)
{
	J_FOREACH_STR(heard, transcripts) {
		json_t *clip = json_array_get(clips, J_INDEX(heard));
		struct word_errors found = word_errors_between(j_show(clip, "text"), heard);

		if (clip && found.words > 0 && found.errors == 0)
			j_set_null(clip, "doubt");
	}
}

static const char *speech_packages(const json_t *census)
{
	if (j_is(census, "host.distribution", "debian"))
		return "curl libsndfile1 libkissfft-float131";
	if (j_is(census, "host.distribution", "fedora"))
		return "curl libsndfile kiss-fft";
	return "curl libsndfile kissfft";
}

void judge_speech(const struct plan *plan, struct findings *out)
{
	const json_t *seen = j_get(plan->observations, "speech");
	json_auto_t *clips = judged_clips(plan, seen);
	json_t *finding;

	out->device = verify_device(plan);
	if (j_get(seen, "skipped")) {
		settled_by(skip(out, "%s", j_str(seen, "skipped")),
			   "tts-preflight verify --url URL");
	} else if (j_get(seen, "library")) {
		fix_install(unknown(out, "%s: %s",
				    plan->request->audio ? "the clip was not checked" :
							   "no request was sent to the server",
				    j_str(seen, "library")),
			    &plan->host, speech_packages(plan->host.census));
	} else if (j_true(plan->observations, "copy.other_api")) {
		fix(unknown(out,
			    "the engine's port %s serves neither the OpenAI speech API nor the Wyoming protocol",
			    j_show(plan->observations, "copy.port")),
		    "",
		    "describe its API in a profile, and give that with --engine; see tts-preflight-profile(5)");
	} else if (j_get(seen, "error")) {
		finding = fail(out, "%s", refusal_text(seen));
		json_object_update(evidence(finding), (json_t *)seen);
		fix_refusal(finding, plan, j_int(seen, "status"));
	} else if (clips) {
		settle_doubts(clips, j_get(plan->observations, "transcriber.transcripts"));
		finding = judge_syntheses(plan, out, seen, clips);
		store_clips(evidence(finding), seen, clips);
		j_set(evidence(finding), "repeatable",
		      j_get(seen, "repeat.digest") ? json_boolean(!unrepeatable(seen)) : NULL);
	}
}
