/* Does the engine fail more often than the same model on another backend? */
#include <inttypes.h>
#include <math.h>

#include "rules/checks/verify/speech.h"
#include "rules/checks/verify/verify.h"

#define SIGNIFICANCE 0.05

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
	int64_t k = count_clips(own, "fault", NULL), n = (int64_t)json_array_size(own);
	int64_t others = count_clips(theirs, "fault", NULL), m = (int64_t)json_array_size(theirs);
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
