/*
 * Checks that the engine's program accepts the options on the service's command line. This matters
 * for engines whose older builds lack some options.
 */
#include "lib/quote.h"
#include "rules/checks/image/probe.h"
#include "rules/judge.h"
#include "rules/plan/container.h"
#include "rules/plan/profile.h"

/*
 * Returns the profile that lists "newer_options": the plan's profile, or the profile that it
 * extends.
 */
static const json_t *describing_profile(const struct plan *plan)
{
	if (json_object_size(j_get(plan->profile, "newer_options")) > 0)
		return plan->profile;
	return profile_built_in(j_str(plan->profile, "extends"));
}

static bool has_newer_options(const struct plan *plan)
{
	return json_object_size(j_get(describing_profile(plan), "newer_options")) > 0;
}

/*
 * Returns the name of the built-in profile for old builds, which extends the describing profile and
 * passes none of the newer options. Returns NULL if there is none.
 */
static const char *profile_for_old_builds(const struct plan *plan)
{
	J_FOREACH_STR(name, pool_json(profile_names()))
		if (j_is(profile_built_in(name), "extends",
			 j_str(describing_profile(plan), "name")) &&
		    json_object_size(j_get(profile_built_in(name), "newer_options")) == 0)
			return name;
	return NULL;
}

void image_ask_options(json_t *question, const struct plan *plan)
{
	if (!plan->request->exec)
		j_set(question, "options",
		      profile_program_words(has_newer_options(plan) ? describing_profile(plan) :
								      plan->profile));
}

static void judge_usage(const struct plan *plan, struct findings *out)
{
	bool probed = image_probe_result(plan, "engine.program.path");
	json_t *answers = probed ? image_probe_result(plan, "options") :
				   (json_t *)plan->request->program_options;
	json_auto_t *refused = json_array(), *unused = json_array();
	bool has_usage = true;
	const char *option;
	json_t *answer;

	/*
	 * A planned command line was already built from the program's known options, so check only
	 * a probed image or an existing service.
	 */
	if (!answers || !(probed || plan->written) || !has_newer_options(plan))
		return;

	const struct container *container = plan->written ?: plan_container(plan, NULL);
	const char *name = probed ? j_show(image_probe_result(plan, "engine.program"), "name") :
				    container->entrypoint.value;
	const json_t *omitted = j_get(profile_backend(plan->profile, plan_backend(plan)), "omits");

	json_object_foreach(answers, option, answer)
		if (!json_object_get(j_get(describing_profile(plan), "newer_options"), option))
			has_usage &= json_is_true(answer) || !command_has_word(container, option);
		else if (json_is_true(answer) != command_has_word(container, option) &&
			 !j_has(omitted, option))
			j_add_str(json_is_true(answer) ? unused : refused, option);
	out->device = NULL;
	if (!has_usage)
		settled_by(
			unknown(out,
				"%s does not contain the usage text of %s, so the options that it accepts are unknown",
				name, plan_engine(plan)),
			plan->host.runtime->containers ?
				text("%s run --rm --entrypoint %s %s --help",
				     plan->host.runtime->name, shell_quote(name),
				     shell_quote(plan_image(plan))) :
				text("%s --help", shell_quote(name)));
	else if (j_at(refused, 0))
		fix(fail(out, "the usage text of %s has no %s, so the engine would exit at startup",
			 name, j_join(refused, " or ")),
		    "", "%s",
		    plan->written ?
			    "remove that option and its value from the command, or generate the deployment again" :
		    profile_for_old_builds(plan) ?
			    text("pass --engine %s, which is for this build",
				 profile_for_old_builds(plan)) :
			    "use --exec to set a command line without that option");
	else if (j_at(unused, 0))
		fix(advise(out, "%s also accepts %s, which the service does not pass", name,
			   j_join(unused, " and ")),
		    "",
		    "generate the deployment with --engine %s, as an account that can read the image's files",
		    j_str(describing_profile(plan), "name"));
	else
		pass(out, "the usage text of %s has the options that the service passes", name);
}

const struct rule image_usage_rules[] = {
	{ "image.probe-usage", &question_starts, 0, { .plan = judge_usage } },
	{},
};
