#include "rules/suggest.h"

#include "lib/census/describe.h"
#include "lib/embedded.h"
#include "lib/number.h"
#include "lib/quote.h"
#include "rules/answer.h"
#include "rules/judge.h"
#include "rules/plan/container.h"
#include "rules/plan/placeholders.h"
#include "rules/plan/profile.h"

/* An engine planned on one device, or on the CPU. */
struct attempt {
	const struct plan *plan;
	const json_t *findings;
	const char *obstacle; /* Why it cannot run there, or NULL. */
};

/* Returns a failure that rules the engine out. A missing runtime or the like can be fixed. */
static const char *find_obstacle(const json_t *findings)
{
	J_FOREACH(finding, findings)
		if (j_is(finding, "status", "fail") &&
		    ((rule_by_id(j_str(finding, "rule"))->flags & RULE_PLAN) ||
		     in_words("code fits speaks", j_str(finding, "question"))))
			return j_str(finding, "message");
	return NULL;
}

/* Plans the engine. If `device` and `backend` are both NULL, the planner chooses them. */
static struct attempt attempt_on(const struct request *given, json_t *census, json_t *profile,
				 const char *device, const char *backend)
{
	struct request *request = POOL_NEW(struct request, 0);

	*request = *given;
	request->engine = j_str(profile, "name");
	/* A name of its own keeps the suggested engine from replacing one that is installed. */
	request->unit = text("tts-%s", request->engine);
	request->device = device;
	request->backend = backend;

	const struct plan *plan =
		plan_pooled(plan_make(request, census, profile, pool_json(json_array())));
	const json_t *findings = pool_json(judge_plan(plan));

	return (struct attempt){ plan, findings, find_obstacle(findings) };
}

/* Tries the other devices, and then the CPU, if the engine cannot run where the plan put it. */
static struct attempt find_place(const struct request *request, struct attempt first)
{
	const struct plan *plan = first.plan;
	struct attempt next = first;

	FOREACH_CANDIDATE(c, plan)
		if (next.obstacle && !c->obstacle && c->device != plan->device)
			next = attempt_on(request, plan->host.census, plan->profile,
					  device_id(c->device), NULL);
	if (next.obstacle && profile_backend(plan->profile, "cpu"))
		next = attempt_on(request, plan->host.census, plan->profile, NULL, "cpu");
	return next.obstacle ? first : next;
}

static const char *missing_feature(const struct request *request, const json_t *catalog)
{
	if (request->language && !in_words(j_show(catalog, "languages"), request->language))
		return text("it is not known to speak the language %s", request->language);
	if (request->cloning && !j_true(catalog, "cloning"))
		return "it is not known to clone voices";
	return NULL;
}

static void add_option(json_t *words, const char *option, const char *value)
{
	if (value) {
		j_add_str(words, option);
		j_add_str(words, value);
	}
}

/* Adds the model options to `words`, with example values, and what the user must do to `steps`. */
static void add_inputs(const struct plan *plan, json_t *words, json_t *steps)
{
	const char *language = plan->request->language;

	if (!plan_has_published_image(plan))
		j_add_str(steps, text("build its image as %s", plan_image(plan)));
	J_FOREACH(role, j_get(plan->profile, "models")) {
		bool required = role_required(role, plan->profile, plan_backend(plan));
		const char *usual = either(j_str(role, "example"), "FILE");

		if (required)
			j_add_once(steps, "download its model files");
		if (language && j_is(role, "role", VOICE_ROLE) &&
		    !startswith(usual, text("%s_", language))) {
			add_option(words, required ? "--model" : "--voice", VOICE_PLACEHOLDER);
			j_add_str(steps, text("replace " VOICE_PLACEHOLDER
					      " with a voice whose name starts with %s_",
					      language));
		} else if (required) {
			add_option(words, "--model", usual);
		}
	}
	j_add_str(steps, j_str(plan->profile, "catalog.setup"));
}

static void add_commands(json_t *row, const struct plan *plan)
{
	const struct request *request = plan->request;
	json_auto_t *words = j_split("tts-preflight generate", " ");

	add_option(words, "--engine", plan_engine(plan));
	if (plan->device || !profile_prefers_cpu(plan->profile))
		add_option(words, "--device", either(device_id(plan->device), "cpu"));
	add_option(words, "--census", streq(request->census, "-") ? "CENSUS" : request->census);
	add_option(words, "--runtime", request->runtime);
	add_option(words, "--user", request->user);
	j_add_str(words, request->rootful ? "--rootful" : NULL);
	add_inputs(plan, words, j_get(row, "setup"));
	add_option(words, "--unit", plan->unit);
	add_option(words, "--output-dir", plan->unit);
	j_set_str(row, "command", shell_join(words));
	j_set_str(row, "start_command",
		  text("%s --start", shell_quote(text("%s/install.sh", plan->unit))));
}

static void add_placement(json_t *row, struct attempt attempt)
{
	const struct plan *plan = attempt.plan;
	json_auto_t *answers = answers_of(attempt.findings);

	j_set_str(row, "device", device_id(plan->device));
	j_set_str(row, "device_name", j_str(plan->device, "name"));
	j_set_str(row, "backend", plan_backend(plan));
	j_set_str(row, "image", plan_has_published_image(plan) ? plan_image(plan) : NULL);
	j_set_int(row, "need_bytes", plan->need.bytes);
	j_set_int(row, "headroom_bytes", plan->room.bytes);
	json_object_set_new(row, "forecast", forecast_json(&plan->forecast));
	if (plan_has_published_image(plan) && j_is(answers, "code.answer", "open"))
		j_set_str(row, "doubt",
			  either(j_str(answers, "code.summary"),
				 "whether its image has code for this device is unknown"));
	J_FOREACH(finding, attempt.findings)
		if (j_is(finding, "status", "fail") && !is_fixed_by_install(finding))
			json_array_append(j_get(row, "findings"), finding);
}

static const char *api_of(const json_t *profile)
{
	if (j_is(profile, "speech.protocol", "wyoming"))
		return "Wyoming";
	if (j_is(profile, "speech.path", "/v1/audio/speech") || j_get(profile, "speech.openai"))
		return "OpenAI";
	return "HTTP";
}

static json_t *new_row(const json_t *profile)
{
	json_t *row =
		json_pack("{sn sn sn sn sn sn sn sn sn sn s[] s[]}", "device", "device_name",
			  "backend", "image", "need_bytes", "headroom_bytes", "command",
			  "start_command", "not_on_accelerator", "doubt", "setup", "findings");
	const char *languages = j_str(profile, "catalog.languages");

	j_set_str(row, "engine", j_str(profile, "name"));
	j_set_str(row, "summary", j_str(profile, "summary"));
	j_set_str(row, "api", api_of(profile));
	j_set(row, "languages", languages ? pool_json(j_split(languages, " ")) : NULL);
	j_set(row, "cloning", j_get(profile, "catalog.cloning"));
	j_set_str(row, "license", j_str(profile, "catalog.license"));
	j_set_int(row, "download_bytes", parse_size(j_str(profile, "catalog.download")));
	j_set(row, "claimed_speed", j_get(profile, "catalog.claimed_speed"));
	j_set_null(row, "forecast");
	return row;
}

/* Explains why an engine that is made for a GPU or NPU would run on the CPU here. */
static const char *why_on_cpu(struct attempt first)
{
	if (first.plan->request->backend)
		return "--device cpu was given";
	if (first.obstacle && first.plan->device)
		return text("%s: %s", device_label(first.plan->device), first.obstacle);
	if (first.obstacle)
		return first.obstacle;
	/* A device that the engine has no backend for explains nothing about the others. */
	FOREACH_CANDIDATE(c, first.plan)
		if (c->obstacle && c->backend)
			return text("%s: %s", device_label(c->device), c->obstacle);
	return "this host has no GPU or NPU that it supports and that has enough free memory";
}

static json_t *suggest(const struct request *request, json_t *census, json_t *profile)
{
	json_t *row = new_row(profile);
	const char *reason = missing_feature(request, j_get(profile, "catalog"));

	if (!reason) {
		bool named = request->device || request->backend;
		struct attempt first =
			attempt_on(request, census, profile, request->device, request->backend);
		struct attempt chosen = named ? first : find_place(request, first);

		reason = chosen.obstacle;
		if (!reason) {
			add_placement(row, chosen);
			add_commands(row, chosen.plan);
		}
		if (!reason && !chosen.plan->device && !profile_prefers_cpu(profile))
			j_set_str(row, "not_on_accelerator", why_on_cpu(first));
	}
	j_set_bool(row, "usable", !reason);
	j_set_str(row, "reason", reason);
	return row;
}

bool suggestion_is_complete(const json_t *suggestion)
{
	return j_true(suggestion, "usable") && j_count(suggestion, "setup") == 0 &&
	       !j_get(suggestion, "doubt");
}

static int compare_rows(const json_t *a, const json_t *b)
{
	const int64_t differences[] = {
		j_true(b, "usable") - j_true(a, "usable"),
		!j_get(a, "image") - !j_get(b, "image"),
		!j_get(b, "doubt") - !j_get(a, "doubt"),
		suggestion_is_complete(b) - suggestion_is_complete(a),
		!j_get(b, "not_on_accelerator") - !j_get(a, "not_on_accelerator"),
		j_int(a, "need_bytes") - j_int(b, "need_bytes"),
		strcmp(j_show(a, "engine"), j_show(b, "engine")),
	};

	FOREACH_ROW(difference, differences)
		if (*difference != 0)
			return *difference < 0 ? -1 : 1;
	return 0;
}

void suggest_load_tables(void)
{
	for (const struct embedded *file = embedded_files; file->path; file++)
		if (in_globs(
			    "rules/engines/*,rules/data/frameworks.json,rules/data/hardware.json,"
			    "rules/data/image-facts.json,rules/data/versions.json,rules/data/packages.json",
			    file->path))
			embedded_json(file->path);
}

/* False if the user would have to do more than run the commands, on whichever device. */
static bool may_be_complete(const json_t *profile)
{
	bool has_image = j_get(profile, "image");

	J_FOREACH(backend, j_get(profile, "backends"))
		has_image |= j_get(backend, "image") != NULL;
	return has_image && !j_get(profile, "catalog.setup") &&
	       !models_missing_role(NULL, profile, NULL);
}

json_t *suggest_engines(const struct request *request, json_t *census, bool only_complete)
{
	json_auto_t *names = profile_names();
	json_t *rows = pool_json(json_array());

	J_FOREACH_STR(name, names) {
		json_t *profile = profile_built_in(name);

		if (j_get(profile, "catalog") && streq(profile_task(profile), "tts") &&
		    (!only_complete || may_be_complete(profile)))
			json_array_append_new(rows, suggest(request, census, profile));
	}
	j_sort(rows, compare_rows);
	return rows;
}
