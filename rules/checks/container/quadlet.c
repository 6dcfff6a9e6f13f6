/* Will Quadlet make a service of the file as it is written? */
#include <strings.h>

#include "lib/embedded.h"
#include "lib/formats/unit.h"
#include "lib/number.h"
#include "rules/container/binding.h"
#include "rules/container/quadlet/keys.h"
#include "rules/judge.h"
#include "rules/written.h"

#define PAST_KNOWN_KEYS "5.9" /* the first version that quadlet-keys.json does not cover */

static void judge_entry_syntax(struct findings *out, const json_t *entry)
{
	const char *key = j_str(entry, "key");
	bool list = streq(key, "AddDevice");

	if (!in_words("AddDevice GroupAdd PodmanArgs Mount", key))
		return;
	if (!j_is(entry, "section", "Container")) {
		fix(fail(at(out, entry), "%s does nothing under [%s]", key,
			 j_str(entry, "section")),
		    "", "move it under [Container]");
		return;
	}

	json_auto_t *words = unit_split(entry, list ? UNIT_LIST : UNIT_ARGS);
	if (!words)
		fix(fail(at(out, entry), "Quadlet drops this whole line, because it has %s",
			 list ? "an open quote" : "an unknown escape"),
		    "", "%s", list ? "close the quote" : "double the backslash, or take it out");
	J_FOREACH(word, words)
		if (in_globs("#*,;", j_str(word, "value"))) {
			fix(fail(at(out, word),
				 "a comment cannot follow a value: Podman gets its words, and refuses to start"),
			    "", "put the comment on a line of its own");
			return;
		}
}

static void judge_syntax(const struct binding *binding, struct findings *out)
{
	const json_t *unit = binding->container->parsed,
		     *group = unit_last(unit, "Container", "Group");
	const char *file = NULL;

	J_FOREACH(fault, j_get(unit, "faults")) {
		if (j_is(fault, "file", file)) /* Quadlet stops at a file's first */
			continue;
		file = j_str(fault, "file");
		fix(fail(at(out, fault), "Quadlet %s: %s",
			 j_is(unit, "file", file) ? "makes no service of this file" :
						    "skips this drop-in",
			 j_str(fault, "message")),
		    "", "%s", j_str(fault, "remedy"));
	}
	J_FOREACH(entry, j_get(unit, "entries"))
		judge_entry_syntax(out, entry);
	if (!endswith(j_str(unit, "file"), ".container") || file)
		return;
	if (!unit_value(unit, "Container", "Image") && !unit_value(unit, "Container", "Rootfs"))
		fix(fail(at(out, unit),
			 "Quadlet makes no service of this file: it has no Image under [Container]"),
		    "", "add one");
	else if (group && !unit_last(unit, "Container", "User"))
		fix_line(fail(at(out, group),
			      "Quadlet makes no service of this file: it has Group without User"),
			 "", "User=0", "above it");
}

/* What says the same to a Podman that lacks a key. */
static const char *as_argument(const json_t *entry)
{
	static const struct {
		const char *key, *option;
	} options[] = {
		{ "GroupAdd", "--group-add" }, { "Entrypoint", "--entrypoint" },
		{ "Memory", "--memory" },      { "Ulimit", "--ulimit" },
		{ "ShmSize", "--shm-size" },   { "UserNS", "--userns" },
		{ "Mount", "--mount" },	       { "Pod", "--pod" },
		{ "AddHost", "--add-host" },
	};

	FOREACH_ROW(row, options)
		if (j_is(entry, "key", row->key) && made_of(j_str(entry, "value"), "_-=:,./%") &&
		    !endswith(j_str(entry, "value"), ".pod"))
			return text("PodmanArgs=%s=%s", row->option, j_str(entry, "value"));
	return NULL;
}

static const char *likely_key(const char *key)
{
	const char *version;
	json_t *keys;

	json_object_foreach(embedded_json("rules/data/quadlet-keys.json"), version, keys)
		J_FOREACH_STR(known, keys)
			if (strcasecmp(known, key) == 0)
				return known;
	return in_words("Device Devices AddDevices", key) ? "AddDevice" :
	       in_words("AddGroup GroupsAdd", key)	  ? "GroupAdd" :
							    NULL;
}

/* Returns whether the key is known to be fine. */
static bool judge_key(struct findings *out, const json_t *entry, const char *podman)
{
	const char *key = j_str(entry, "key"), *since = quadlet_key_since(key);
	const char *likely = since ? NULL : likely_key(key);
	json_t *finding;

	if (quadlet_has_key(podman, key))
		return true;
	if (since && !podman) {
		unknown(at(out, entry), "%s needs Podman %s, and this host's version is unknown",
			key, since);
	} else if (since) {
		finding = fail(at(out, entry),
			       "Podman %s makes no service of this file: %s needs Podman %s",
			       podman, key, since);
		j_set_str(evidence(finding), "since", since);
		if (as_argument(entry))
			fix_line(finding, "", as_argument(entry), "in its place");
		fix(finding, "root", "%supgrade to Podman %s or later",
		    as_argument(entry) ? "" : "remove the line, or ", since);
	} else if (!likely && !version_below(podman, PAST_KNOWN_KEYS)) {
		unknown(at(out, entry),
			"no Podman before " PAST_KNOWN_KEYS
			" has a key %s, and one that lacks it makes no service of this file",
			key);
	} else {
		finding = fail(at(out, entry),
			       "Quadlet makes no service of this file: [Container] has no key %s",
			       key);
		if (likely)
			fix_line(finding, "", text("%s=%s", likely, j_str(entry, "value")),
				 "in its place");
		else
			fix(finding, "", "remove the line, or move it to its own section");
	}
	return false;
}

static void judge_keys(const struct binding *binding, struct findings *out)
{
	const char *podman = host_runtime_version(binding->host);
	const json_t *unit = binding->container->parsed;
	json_auto_t *seen = json_object();
	bool fine = !j_get(unit, "ignored_dropins");

	if (version_below(podman, QUADLET_SINCE)) {
		fix(fail(out, "Podman %s has no Quadlet, so it ignores this file", podman), "root",
		    "upgrade to Podman " QUADLET_SINCE " or later");
		return;
	}
	J_FOREACH_STR(dropin, j_get(unit, "ignored_dropins")) {
		struct findings there = { out->list, out->rule, .file = dropin };

		fix(fail(&there, "Podman %s ignores this drop-in without a word", podman), "",
		    "copy its lines into %s", out->file);
	}
	J_FOREACH(entry, j_get(unit, "entries"))
		if (j_is(entry, "section", "Container") &&
		    !json_object_get(seen, j_str(entry, "key"))) {
			j_set_bool(seen, j_str(entry, "key"), true);
			fine &= judge_key(out, entry, podman);
		}
	if (fine)
		pass(at(out, unit), "%s has every key that this unit uses",
		     podman ? text("Podman %s", podman) : "any Quadlet");
}

const struct rule quadlet_rules[] = {
	{ "unit.syntax",
	  RULE_AUDIT,
	  { .binding = judge_syntax },
	  "Quadlet reads the unit and its drop-ins as they were meant. It refuses a file with a byte order mark or a stray line, drops a value with an open quote, and hands a trailing comment to Podman." },
	{ "unit.keys",
	  RULE_AUDIT,
	  { .binding = judge_keys },
	  "This host's Podman has every key under [Container], and reads the unit's drop-ins. For one key that it lacks there is no service at all, and one line in the journal." },
	{},
};
