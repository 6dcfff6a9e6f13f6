#include "rules/answer.h"

#include "rules/judge.h"

static bool can_be_obsolete(const json_t *finding)
{
	/*
	 * A pass that was observed on the running service stays true, even if another rule failed.
	 */
	return j_is(finding, "status", "pass") ?
		       j_get(finding, "basis") && !j_is(finding, "basis", "observed") :
		       !j_is(finding, "status", "skip");
}

void findings_mark_obsolete(const json_t *findings)
{
	json_auto_t *failed = json_array();

	J_FOREACH(finding, findings)
		if (j_is(finding, "status", "fail"))
			j_add_once(failed, j_str(finding, "rule"));
	J_FOREACH_STR(id, failed)
		J_FOREACH(finding, findings)
			if (in_globs(rule_by_id(id)->obsoletes, j_str(finding, "rule")) &&
			    can_be_obsolete(finding) && !j_get(finding, "obsoleted_by"))
				j_set_str(finding, "obsoleted_by", id);
}

/* The findings that decide one question. A member is NULL if there is no such finding. */
struct tally {
	const json_t *failure;
	const json_t *proof;	    /* The pass with the strongest evidence for a yes. */
	const json_t *doubt;	    /* Overrides the proof, unless the proof was observed. */
	const json_t *strong_doubt; /* Overrides even an observed proof. */
	const json_t *remark;	    /* Decides nothing, but explains why the answer is unknown. */
};

static enum basis basis_of(const json_t *finding)
{
	return basis_named(j_str(finding, "basis"));
}

static void count_finding(struct tally *tally, const json_t *finding)
{
	bool obsolete = j_get(finding, "obsoleted_by"),
	     unknown = j_is(finding, "status", "unknown");

	if (j_is(finding, "status", "fail")) {
		if (!tally->failure || (j_get(tally->failure, "obsoleted_by") && !obsolete))
			tally->failure = finding;
	} else if ((unknown && rule_by_id(j_str(finding, "rule"))->judge.trial) ||
		   j_true(finding, "contradicted")) {
		tally->strong_doubt = tally->strong_doubt ?: finding;
	} else if (unknown || j_true(finding, "leaves_open") || (obsolete && basis_of(finding))) {
		tally->doubt = tally->doubt ?: finding;
	} else if (basis_of(finding) > basis_of(tally->proof)) {
		tally->proof = finding;
	} else if (j_get(finding, "settled_by") || j_is(finding, "status", "warn")) {
		tally->remark = tally->remark ?: finding;
	}
}

static const char *summary_of(const json_t *finding)
{
	if (j_get(finding, "obsoleted_by"))
		return text("%s %s",
			    j_is(finding, "status", "fail") ? "follows from" : "depends on",
			    j_str(finding, "obsoleted_by"));
	if (j_is(finding, "rule", "model.file"))
		return text("%s: %s", path_name(j_show(finding, "file")),
			    j_str(finding, "message"));
	return j_str(finding, "message");
}

static json_t *answer_from(const char *answer, const json_t *finding)
{
	bool open = streq(answer, "open");
	json_t *object = json_object();

	j_set_str(object, "answer", answer);
	j_set_str(object, "evidence",
		  open ? NULL : basis_name(basis_of(finding) ?: BASIS_INFERRED));
	j_set_str(object, "rule", j_str(finding, "rule"));
	j_set_str(object, "summary", summary_of(finding));
	j_set_str(object, "settled_by", open ? j_str(finding, "settled_by") : NULL);
	return object;
}

static json_t *answer_of(const struct question *question, const json_t *findings)
{
	struct tally tally = { 0 };

	J_FOREACH(finding, findings)
		if (j_is(finding, "question", question->key))
			count_finding(&tally, finding);

	const json_t *doubt =
		tally.strong_doubt ?:
				     (basis_of(tally.proof) == BASIS_OBSERVED ? NULL : tally.doubt);

	if (tally.failure)
		return answer_from("no", tally.failure);
	if (tally.proof && !doubt)
		return answer_from("yes", tally.proof);
	return answer_from("open", doubt ?: tally.remark);
}

json_t *answers_of(const json_t *findings)
{
	json_t *answers = json_object();

	FOREACH_QUESTION(question)
		json_object_set_new(answers, question->key, answer_of(question, findings));
	return answers;
}
