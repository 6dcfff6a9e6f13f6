/*
 * Which generation of an engine the image has. Built-in profiles that start the same program are
 * its generations, and the options in the program's usage text tell them apart.
 */
#include "lib/quote.h"
#include "rules/checks/image/probe.h"
#include "rules/judge.h"
#include "rules/plan/container.h"
#include "rules/plan/profile.h"

/* A new array of the long options that a profile gives its program. */
static json_t *options_of(const json_t *profile)
{
	json_t *options = json_array();

	J_FOREACH(group, j_get(profile, "args"))
		if (startswith(j_at(group, 0), "--"))
			j_add_once(options, j_at(group, 0));
	return options;
}

/* A new array of profiles. */
static json_t *generations_of(const json_t *profile)
{
	json_auto_t *names = profile_names();
	json_t *generations = json_array();

	J_FOREACH_STR(name, names)
		if (j_is(profile_built_in(name), "entrypoint", j_str(profile, "entrypoint")))
			json_array_append(generations, profile_built_in(name));
	return generations;
}

void image_ask_options(json_t *question, const struct plan *plan)
{
	json_auto_t *generations = generations_of(plan->profile);

	if (plan->request->exec || json_array_size(generations) < 2)
		return;
	J_FOREACH(generation, generations) {
		json_auto_t *options = options_of(generation);

		J_FOREACH_STR(option, options)
			j_add_once(j_array(question, "options"), option);
	}
}

/* A new array of the profile's options that were looked for in the program, and not found. */
static json_t *missing_options(const json_t *profile, const json_t *answers)
{
	json_auto_t *options = options_of(profile);
	json_t *missing = json_array();

	J_FOREACH_STR(option, options)
		if (json_object_get(answers, option) &&
		    !json_is_true(json_object_get(answers, option)))
			j_add_str(missing, option);
	return missing;
}

/* The generation that uses the most options, of those whose options the program has; or NULL. */
static const json_t *best_generation(const struct plan *plan, const json_t *answers)
{
	json_auto_t *generations = generations_of(plan->profile);
	const json_t *best = NULL;

	J_FOREACH(generation, generations) {
		json_auto_t *missing = missing_options(generation, answers);

		if (json_array_size(missing) == 0 &&
		    j_count(generation, "args") > j_count(best, "args"))
			best = generation;
	}
	return best;
}

static void judge_usage(const struct plan *plan, struct findings *out)
{
	const json_t *answers = image_seen(plan, "options"),
		     *program = image_seen(plan, "engine.program");

	if (!answers || !j_get(program, "path"))
		return;

	const json_t *best = best_generation(plan, answers);
	const char *name = j_show(program, "name"), *suited = j_str(best, "name");
	json_auto_t *missing = missing_options(plan->profile, answers);

	out->device = NULL;
	if (!best)
		settled_by(
			unknown(out,
				"%s holds no usage text of %s, so the options that it takes are unknown",
				name, plan_engine(plan)),
			text("podman run --rm --entrypoint %s %s --help", shell_quote(name),
			     shell_quote(plan_image(plan))));
	else if (json_array_size(missing) > 0)
		fix(fail(out,
			 "the usage text of %s has no %s, so the engine would exit as it starts",
			 name, j_join(missing, " or ")),
		    "", "give --engine %s, which is for this build", suited);
	else if (j_count(best, "args") > j_count(plan->profile, "args") &&
		 profile_built_in(plan_engine(plan)))
		fix(advise(out,
			   "%s is newer than the builds that %s is for, and may choose a device by itself",
			   name, plan_engine(plan)),
		    "", "give --engine %s, which is for this build", suited);
	else
		pass(out, "the usage text of %s has the options that the unit gives it", name);
}

const struct rule image_usage_rules[] = {
	{ "image.probe-usage",
	  &question_starts,
	  0,
	  { .plan = judge_usage },
	  "For an engine whose options have changed between builds: the usage text in its program lists those of the profile. The text is read from the file, which is not run." },
	{},
};
