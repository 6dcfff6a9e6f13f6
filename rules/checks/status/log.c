/*
 * Searches a service's log for the known messages in rules/data/log-lines.json, and reports each
 * cause together with related facts about the host.
 */
#include "lib/census/describe.h"
#include "lib/embedded.h"
#include "lib/number.h"
#include "lib/quote.h"
#include "rules/checks/container/advice.h"
#include "rules/checks/status/shared.h"
#include "rules/container/exposure.h"
#include "rules/fixes/framework.h"
#include "rules/framework/assess.h"
#include "rules/framework/wheels.h"
#include "rules/judge.h"
#include "rules/plan/profile.h"

#define QUOTED_MAX 200
#define QUOTED_BEFORE 120
#define GATE_PREFIX "FAIL  "
#define GATE_LINES_MAX 8

static const json_t *table(const char *name)
{
	return j_get(embedded_json("rules/data/log-lines.json"), name);
}

static const char *line_start(const struct log *log, const char *at)
{
	const char *newline = memrchr(log->text, '\n', (size_t)(at - log->text));

	return newline ? newline + 1 : log->text;
}

static const char *line_end(const char *at)
{
	return strchrnul(at, '\n');
}

/* True if the next number on the line is an incomplete count, such as "0/29". */
static bool is_incomplete_count(const char *at)
{
	const char *count = at + strcspn(at, "0123456789\n"),
		   *slash = count + strspn(count, "0123456789");

	return *slash == '/' && leading_number(count) < leading_number(slash + 1);
}

static bool line_goes_on_with(const char *at, const char *part)
{
	return part && memmem(at, (size_t)(line_end(at) - at), part, strlen(part));
}

static bool line_suits(const json_t *row, const char *at)
{
	return (!j_get(row, "then") || line_goes_on_with(at, j_str(row, "then"))) &&
	       !line_goes_on_with(at, j_str(row, "unless")) &&
	       (!j_true(row, "short_count") || is_incomplete_count(at));
}

/*
 * True if the match follows "text=" on its line. Engines may log the text that they are asked to
 * speak, and an error message quoted in that text must not count.
 */
static bool is_spoken_text(const struct log *log, const char *at)
{
	const char *start = line_start(log, at);

	return memmem(start, (size_t)(at - start), "text=", strlen("text="));
}

/*
 * Returns the last place in the log where `row` matches. Returns NULL if there is none, or if a
 * later line shows that the problem went away.
 */
static const char *last_match(const struct log *log, const json_t *row)
{
	const char *last = NULL;

	J_FOREACH_STR(part, j_get(row, "has"))
		for (const char *at = log->text; at && (at = strstr(at, part)); at = line_end(at))
			if ((!last || at > last) && line_suits(row, at) && !is_spoken_text(log, at))
				last = at;
	if (last && j_true(row, "short_count") &&
	    strstr(line_end(last), j_at(j_get(row, "has"), 0)))
		return NULL;
	J_FOREACH_STR(part, j_get(row, "cleared_by"))
		if (last && strstr(line_end(last), part))
			return NULL;
	return last;
}

struct findings *at_log_line(struct findings *out, const struct log *log, const char *at)
{
	out->file = log->first_line > 0 ? log->name : NULL;
	out->line = log->first_line;
	for (const char *s = log->text; out->file && (s = memchr(s, '\n', (size_t)(at - s))); s++)
		out->line++;
	return out;
}

static const char *quoted(const struct log *log, const char *at)
{
	const char *start = line_start(log, at);

	if (at - start > QUOTED_BEFORE)
		start = at;
	return log_quote(start, QUOTED_MAX);
}

static const json_t *engine_of(const struct service *service)
{
	J_FOREACH(row, table("engines"))
		if (!service->profile && contains(service->log.text, j_str(row, "has")))
			return profile_built_in(j_str(row, "engine"));
	return service->profile;
}

/* Returns the service's device, or else the host's only GPU or NPU of the row's vendor, or NULL. */
static const json_t *device_for(const struct service *service, const json_t *row)
{
	const json_t *sole = NULL;
	size_t n = 0;

	if (service->device)
		return service->device;
	J_FOREACH(device, census_devices(service->census))
		if (j_is(device, "kind", j_is(row, "vendor", "rockchip") ? "npu" : "gpu") &&
		    in_words(either(j_str(row, "vendor"), "amd nvidia"), j_str(device, "vendor"))) {
			sole = device;
			n++;
		}
	return n == 1 ? sole : NULL;
}

static void fix_build(json_t *finding, const struct service *service, const json_t *row,
		      const json_t *device)
{
	const struct site site = { service->census, device, engine_of(service), service->binding };
	const char *override, *image = image_for_site(&site, NULL, &override);
	const char *framework = either(j_str(row, "framework"), j_str(site.profile, "framework"));

	if (image && !(service->binding && streq(image, service->binding->container->image.value)))
		fix(finding, "", "use the image %s%s", image,
		    override ? text(", with " GFX_OVERRIDE "=%s", override) : "");
	if (framework || !j_get(site.profile, "entrypoint"))
		fix_unseen_framework(finding, either(framework, "torch"), &site);
}

/* Returns facts about the host to append to the row's cause, starting with "; ", or "" if none. */
static const char *facts_for(const struct service *service, const json_t *row, const json_t *device)
{
	const char *vendor = j_str(row, "vendor");

	if (vendor && !j_find(census_devices(service->census), "vendor", vendor))
		return text("; this host has %s", device_labels(census_devices(service->census)));
	if (j_is(row, "rule", "log.architecture") && j_get(device, "arch"))
		return text("; %s is %s", device_label(device), j_str(device, "arch"));
	if (j_is(row, "rule", "log.driver") && j_get(service->census, "nvidia.module_version"))
		return text("; the kernel module is %s, and the libraries are %s with CUDA %s",
			    j_show(service->census, "nvidia.module_version"),
			    j_show(service->census, "nvidia.library_version"),
			    j_show(service->census, "nvidia.cuda_version"));
	if (j_is(row, "rule", "log.memory") && j_false(device, "integrated") &&
	    j_get(device, "memory.vram_total_bytes"))
		return text("; %s has %s%s%s", device_label(device),
			    format_size(j_int(device, "memory.vram_total_bytes")),
			    describe_holders(device) ? ", and is in use by " : "",
			    either(describe_holders(device), ""));
	return "";
}

/* True if a log line after `at` shows that the engine exited. */
static bool exits_after(const struct service *service, const char *at)
{
	J_FOREACH(row, table("lines"))
		if (j_true(row, "fatal") && !(service->binding && service_runs(service))) {
			const char *end = last_match(&service->log, row);

			if (end && end > line_end(at))
				return true;
		}
	return false;
}

static void report_row(const struct service *service, struct findings *out, const json_t *row,
		       const char *at)
{
	const struct binding *binding = service->binding;
	const json_t *device = j_true(row, "any_device") ? NULL : device_for(service, row);
	const json_t *peak = j_get(engine_of(service), "peak_option");
	const char *line = quoted(&service->log, at);
	bool survived = j_true(row, "passing") && binding && service_runs(service) &&
			!(service->instance.trial && service->error.at);

	out->device = device;

	json_t *finding = found(at_log_line(out, &service->log, at),
				survived || j_true(row, "partial") ? "warn" : "fail",
				"%s%s%s: \"%s\"", j_str(row, "cause"),
				exits_after(service, at) ? ", and the engine then exited" : "",
				facts_for(service, row, device), line);
	if (device && j_true(row, "other_build"))
		fix_build(finding, service, row, device);
	if (device && binding && j_is(row, "rule", "log.device") &&
	    !exposed_is_usable(exposed_find(binding, device)))
		fix_pass_device(finding, binding, device, NULL);
	if (j_is(row, "rule", "log.memory") && peak &&
	    !(binding && command_has_word(binding->container, j_str(peak, "name"))))
		fix(finding, "restart",
		    "lower the engine's peak memory use with %s %s, if its command does not have that yet",
		    j_str(peak, "name"), j_str(peak, "value"));
	fix(finding, "", "%s", j_str(row, "fix"));
	j_set_str(evidence(finding), "text", line);
}

/*
 * Returns the place in the log where `row` shows a fault, or NULL. Rows about devices are ignored
 * for a service that is meant to run on the CPU, which may well log that it found no GPU.
 */
static const char *fault_in(const struct service *service, const json_t *row)
{
	if (!j_true(row, "any_device") && !service_wants_device(service))
		return NULL;
	if (j_true(row, "fatal") && service->binding && service_runs(service))
		return NULL;

	const char *at = last_match(&service->log, row);

	/* If the engine exited after that line, it did not fall back to the CPU. */
	return at && j_is(row, "rule", "log.fallback") && exits_after(service, at) ? NULL : at;
}

/* Reports only the rule's first matching row. The table lists causes before their consequences. */
static void judge_log(const struct service *service, struct findings *out)
{
	if (!service->log.text)
		return;
	J_FOREACH(row, table("lines")) {
		const char *at = j_is(row, "rule", out->rule) ? fault_in(service, row) : NULL;

		if (at) {
			report_row(service, out, row, at);
			return;
		}
	}
}

static const char *last_refusal(const struct service *service)
{
	json_auto_t *row = json_pack("{s[s] s[sss]}", "has", GATE_PREFIX, "cleared_by",
				     "No fault found: ", "Ready: ", "Ready, as far as is known: ");
	const char *at =
		service->binding && service_runs(service) ? NULL : last_match(&service->log, row);
	const char *id = at ? at + strlen(GATE_PREFIX) : "";
	const struct rule *rule =
		rule_by_id(text("%.*s", (int)min64((int64_t)strcspn(id, " \n"), QUOTED_MAX), id));

	return rule && (rule->flags & RULE_GATE) ? at : NULL;
}

static const char *rest_of_line(const char *at)
{
	return printable(strip(text("%.*s", (int)min64(line_end(at) - at, 4 * KIB), at)));
}

/*
 * Reports a start that the unit's ExecStartPre= check (the gate) refused. The check logged its own
 * fixes, with their commands indented below them, and those are copied into the finding.
 */
static void judge_gate(const struct service *service, struct findings *out)
{
	const char *at = last_refusal(service);
	json_t *remedy = NULL;

	if (!at)
		return;

	json_t *finding = fail(at_log_line(out, &service->log, at),
			       "the ExecStartPre= check blocked the start: %s",
			       rest_of_line(at + strlen(GATE_PREFIX)));
	size_t prefix = (size_t)(at - line_start(&service->log, at));

	for (int i = 0; i < GATE_LINES_MAX && *line_end(at); i++) {
		at = line_end(at) + 1;
		if ((size_t)(line_end(at) - at) <= prefix || at[prefix] != ' ')
			break;

		const char *line = rest_of_line(at + prefix),
			   *summary = either(startswith(line, "fix: "), startswith(line, "or: "));

		if (summary)
			remedy = fix(finding, "", "%s", summary);
		else if (remedy)
			fix_command(remedy, "%s", line);
	}
	if (!remedy)
		fix(finding, "", "run \"tts-preflight check --unit NAME\" to see the fix");
}

bool log_has_fault(const struct service *service, const char *line)
{
	J_FOREACH(row, table("lines")) {
		const char *at = fault_in(service, row);

		if (at && (!line || line_end(at) == line_end(line)))
			return true;
	}
	return last_refusal(service);
}

const struct rule log_rules[] = {
	{ "log.gate", &question_starts, RULE_LIVE, { .service = judge_gate } },
	{ "log.start", &question_starts, RULE_LIVE, { .service = judge_log } },
	{ "log.model", &question_data, RULE_LIVE, { .service = judge_log } },
	{ "log.device", &question_device, RULE_LIVE, { .service = judge_log } },
	{ "log.driver", &question_code, RULE_LIVE, { .service = judge_log } },
	{ "log.architecture", &question_code, RULE_LIVE, { .service = judge_log } },
	{ "log.build", &question_code, RULE_LIVE, { .service = judge_log } },
	{ "log.memory", &question_fits, RULE_LIVE, { .service = judge_log } },
	{ "log.fallback", &question_device, RULE_LIVE, { .service = judge_log } },
	{},
};
