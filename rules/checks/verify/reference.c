/*
 * Checks whether the engine does significantly worse than a reference, which is the same model on
 * another backend.
 */
#include <inttypes.h>
#include <math.h>

#include "lib/statistics.h"
#include "rules/checks/verify/speech.h"
#include "rules/checks/verify/verify.h"
#include "rules/checks/verify/word-errors.h"

#define SIGNIFICANCE 0.05
/*
 * An engine that samples randomly gives different clips even when it is healthy. A difference in
 * length or word errors therefore counts only if it is both large and very unlikely to be chance.
 */
#define PAIRED_SIGNIFICANCE 0.01
#define LENGTH_RATIO_MAX 1.15
/* Largest allowed excess of the word error rate over the reference's. */
#define WORD_ERRORS_MAX 0.05

struct sides {
	/*
	 * Checked clips of the engine and of the reference. Equal indexes have the same text and
	 * seed.
	 */
	const json_t *own, *theirs;
	const char *there; /* Where the reference runs, such as "on the CPU". */
};

/* The result of one comparison. `text` is NULL if there was nothing to compare. */
struct difference {
	const char *text;
	double chance;
	bool worse, significant;
};

static const char *describe_kinds(const struct sides *s)
{
	static const struct {
		const char *fault, *name;
	} kinds[] = { { "runaway", "runaways" },
		      { "length", "wrong length" },
		      { "silent", "silence" } };
	json_auto_t *parts = json_array();

	FOREACH_ROW(kind, kinds) {
		int64_t here = count_clips(s->own, "fault", kind->fault),
			there = count_clips(s->theirs, "fault", kind->fault);

		if (here + there > 0)
			j_add_str(parts,
				  text("%s %" PRId64 " against %" PRId64, kind->name, here, there));
	}
	return j_at(parts, 0) ? text(" (%s)", j_join(parts, ", ")) : "";
}

static struct difference compare_faults(const struct sides *s)
{
	int64_t k = count_clips(s->own, "fault", NULL), n = (int64_t)json_array_size(s->own);
	int64_t others = count_clips(s->theirs, "fault", NULL),
		m = (int64_t)json_array_size(s->theirs);
	double chance = fisher_exact_p(k, n, others, m);

	return (struct difference){ text("%" PRId64 " of %" PRId64
					 " syntheses fail here, and %" PRId64 " of %" PRId64
					 " %s%s",
					 k, n, others, m, s->there, describe_kinds(s)),
				    chance, k * m > others * n, chance < SIGNIFICANCE };
}

static struct difference compare_lengths(const struct sides *s, json_t *figures)
{
	json_auto_t *ratios = json_array();
	int64_t longer = 0, shorter = 0;

	J_FOREACH(clip, s->own) {
		const json_t *twin = json_array_get(s->theirs, J_INDEX(clip));

		if (!twin || j_get(clip, "fault") || j_get(twin, "fault"))
			continue;

		double ratio = j_real(clip, "seconds") / j_real(twin, "seconds");

		json_array_append_new(ratios, json_real(ratio));
		longer += ratio > 1;
		shorter += ratio < 1;
	}

	const struct spread ratio = spread_of(ratios, "");
	double chance = fmin(1, 2 * sign_test_p(max64(longer, shorter), min64(longer, shorter)));

	if (ratio.n == 0)
		return (struct difference){ 0 };

	bool large = fmax(ratio.median, 1 / ratio.median) > LENGTH_RATIO_MAX;

	j_set_real(figures, "length_ratio", ratio.median);
	return (struct difference){ text("the speech here is %.2f times as long", ratio.median),
				    chance, large, large && chance < PAIRED_SIGNIFICANCE };
}

static struct difference compare_words(const struct plan *plan, const struct sides *s,
				       json_t *figures)
{
	const json_t *heard_here = j_get(plan->observations, "transcriber.transcripts");
	const json_t *heard_there = j_get(plan->observations, "reference_transcriber.transcripts");
	int64_t words = 0, errors_here = 0, errors_there = 0, worse = 0, better = 0;

	J_FOREACH(clip, s->own) {
		const char *a = j_at(heard_here, J_INDEX(clip)),
			   *b = j_at(heard_there, J_INDEX(clip));

		if (!a || !b)
			continue;

		const struct word_errors here = word_errors_between(j_show(clip, "text"), a),
					 there = word_errors_between(j_show(clip, "text"), b);

		words += here.words;
		errors_here += here.errors;
		errors_there += there.errors;
		worse += here.errors > there.errors;
		better += here.errors < there.errors;
	}
	if (words == 0)
		return (struct difference){ 0 };

	double rate_here = (double)errors_here / (double)words,
	       rate_there = (double)errors_there / (double)words;
	double chance = sign_test_p(worse, better);
	bool large = rate_here - rate_there > WORD_ERRORS_MAX;

	j_set_real(figures, "error_rate", rate_there);
	return (struct difference){ text("%.0f%% of the words are wrong here, and %.0f%% there",
					 100 * rate_here, 100 * rate_there),
				    chance, large, large && chance < PAIRED_SIGNIFICANCE };
}

static struct difference compare_repeats(const struct plan *plan)
{
	const json_t *own = j_get(plan->observations, "speech"),
		     *theirs = j_get(plan->observations, "reference");

	if (!j_get(own, "repeat") || !j_get(theirs, "repeat"))
		return (struct difference){ 0 };
	if (unrepeatable(own) && !unrepeatable(theirs))
		return (struct difference){ "a seed gives repeatable audio only on the reference",
					    -1, true, true };
	return (struct difference){ unrepeatable(own) ? "a seed gives repeatable audio on neither" :
							"a seed gives repeatable audio here",
				    -1 };
}

/*
 * True if the reference fails far more often than the engine. Such a reference says nothing about
 * the engine's backend.
 */
static bool reference_is_faulty(const struct sides *s)
{
	int64_t k = count_clips(s->theirs, "fault", NULL), n = (int64_t)json_array_size(s->theirs);
	int64_t others = count_clips(s->own, "fault", NULL), m = (int64_t)json_array_size(s->own);

	return (k == n && others < m) || fisher_exact_p(k, n, others, m) < SIGNIFICANCE;
}

static const char *with_chance(const struct difference *d)
{
	return d->text && d->worse && d->chance >= 0 ? text("%s (p = %.2g)", d->text, d->chance) :
						       d->text;
}

static json_t *compare(const struct plan *plan, struct findings *out, const struct sides *s)
{
	json_auto_t *figures = json_object(), *parts = json_array();
	const struct difference faults = compare_faults(s);
	const struct difference all[] = { faults, compare_lengths(s, figures),
					  compare_repeats(plan), compare_words(plan, s, figures) };
	size_t runs = json_array_size(s->own);
	bool worse = false, significant = false;
	json_t *finding;

	FOREACH_ROW(difference, all) {
		j_add_str(parts, with_chance(difference));
		worse |= difference->worse;
		significant |= difference->significant;
	}

	if (streq(plan->request->reference, REFERENCE_CPU) &&
	    j_int(plan->observations, "peaks.device_bytes") <= 0 && plan_uses(plan, "cpu") &&
	    !worse)
		j_add_str(parts, "both copies ran on the CPU");

	const char *summary = j_join(parts, "; ");

	if (significant) {
		finding = fail(
			out,
			"%s: the difference is statistically significant, so the backend is the cause",
			summary);
		fix(finding, "rebuild", "use another backend for this model");
		if (plan_uses(plan, "vulkan"))
			fix(finding, "",
			    "look for the faulty kernel with \"tts-preflight check --probe-image\"");
	} else if (reference_is_faulty(s)) {
		finding = unknown(out, "the reference is itself too faulty to compare with: %s",
				  faults.text);
		fix(finding, "",
		    "save the audio with --keep-audio and listen to it; check that the reference has the same model");
	} else if (worse) {
		finding = unknown(out, "%s, which chance could explain in %zu run%s", summary, runs,
				  runs == 1 ? "" : "s");
		fix(finding, "", "give more --runs");
	} else {
		finding = pass(out, "%s%s", summary,
			       count_clips(s->own, "fault", NULL) ?
				       ", so the backend is not the cause" :
				       "; no difference is statistically significant");
	}
	json_object_update(evidence(finding), figures);
	j_set_real(evidence(finding), "p_value", faults.chance);
	return finding;
}

void judge_reference(const struct plan *plan, struct findings *out)
{
	const json_t *seen = j_get(plan->observations, "reference");
	json_auto_t *own = judged_clips(plan, j_get(plan->observations, "speech"));
	json_auto_t *theirs = judged_clips(plan, seen);
	const json_t *unanswered = j_find(theirs, "fault", "error");
	bool on_cpu = streq(plan->request->reference, REFERENCE_CPU);

	out->device = verify_device(plan);
	if (j_get(seen, "unusable"))
		fix(unknown(out, "there is nothing to compare with: %s", j_str(seen, "unusable")),
		    "",
		    "start the same model on the CPU yourself, and give its URL to --reference");
	else if (j_get(seen, "error") || unanswered)
		fix(unknown(out, "there is nothing to compare with: %s",
			    unanswered ? text("%s %s",
					      on_cpu ? "the copy on the CPU" : j_show(seen, "url"),
					      j_str(unanswered, "error")) :
					 refusal_text(seen)),
		    "", "%s",
		    on_cpu ?
			    "look for the cause by trying the service on the CPU; a copy that is only slow needs a longer --request-timeout" :
			    "check the reference's URL and key; a slow one needs a longer --request-timeout");
	else if (own && theirs)
		store_clips(evidence(compare(
				    plan, out,
				    &(struct sides){ own, theirs,
						     on_cpu ? "on the CPU" : "on the reference" })),
			    seen, theirs);
}
