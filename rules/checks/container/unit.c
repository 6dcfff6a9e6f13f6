/* A unit, observed as "unit" (see unit-intent.h): will Podman take it, and what does it set? */
#include <strings.h>

#include "lib/embedded.h"
#include "lib/number.h"
#include "rules/checks/container/unit-access.h"
#include "rules/container/quadlet-keys.h"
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

static void judge_syntax(const struct plan *plan, struct findings *out)
{
	const json_t *unit = j_get(view_of(plan), "unit"),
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

static const char *key_meant(const char *key)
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
	const char *meant = since ? NULL : key_meant(key);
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
	} else if (!meant && !version_below(podman, PAST_KNOWN_KEYS)) {
		unknown(at(out, entry),
			"no Podman before " PAST_KNOWN_KEYS
			" has a key %s, and one that lacks it makes no service of this file",
			key);
	} else {
		finding = fail(at(out, entry),
			       "Quadlet makes no service of this file: [Container] has no key %s",
			       key);
		if (meant)
			fix_line(finding, "", text("%s=%s", meant, j_str(entry, "value")),
				 "in its place");
		else
			fix(finding, "", "remove the line, or move it to its own section");
	}
	return false;
}

static void judge_keys(const struct plan *plan, struct findings *out)
{
	const char *podman = j_str(plan->host.census, "podman.version");
	const json_t *view = view_of(plan);
	json_auto_t *seen = json_object();
	bool fine = !j_get(view, "ignored_dropins");

	if (!view)
		return;
	if (version_below(podman, QUADLET_SINCE)) {
		fix(fail(out, "Podman %s has no Quadlet, so it ignores this file", podman), "root",
		    "upgrade to Podman " QUADLET_SINCE " or later");
		return;
	}
	J_FOREACH_STR(dropin, j_get(view, "ignored_dropins")) {
		struct findings there = { out->list, out->rule, .file = dropin };

		fix(fail(&there, "Podman %s ignores this drop-in without a word", podman), "",
		    "copy its lines into %s", out->file);
	}
	J_FOREACH(entry, j_get(view, "unit.entries"))
		if (j_is(entry, "section", "Container") &&
		    !json_object_get(seen, j_str(entry, "key"))) {
			j_set_bool(seen, j_str(entry, "key"), true);
			fine &= judge_key(out, entry, podman);
		}
	if (fine)
		pass(at(out, j_get(view, "unit")), "%s has every key that this unit uses",
		     podman ? text("Podman %s", podman) : "any Quadlet");
}

/* A node of this host that has the group, by its name or its id. */
static const json_t *node_of_group(const json_t *census, const char *group)
{
	J_FOREACH(device, census_devices(census))
		J_FOREACH(node, j_get(device, "nodes"))
			if (j_int(node, "gid") > 0 &&
			    (j_is(node, "group", group) || streq(j_show(node, "gid"), group)))
				return node;
	return NULL;
}

static void judge_supplementary(const struct plan *plan, struct findings *out)
{
	json_auto_t *groups = unit_words(j_get(view_of(plan), "unit"), "Service",
					 "SupplementaryGroups", UNIT_LIST);
	const json_t *held =
		j_get(plan->host.service,
		      j_get(plan->host.service, "manager.groups") ? "manager.groups" : "groups");

	J_FOREACH(group, groups) {
		const json_t *node = node_of_group(plan->host.census, j_str(group, "value"));
		bool lacking = node && held && !j_find_int(held, "", j_int(node, "gid"));

		if (node)
			fix(found(at(out, group), lacking ? "fail" : "warn",
				  "%s %s: a user manager cannot give a group that it lacks",
				  option_text(group),
				  lacking ? "stops the unit with 216/GROUP" : "grants nothing"),
			    "", "remove the line; the account's own groups come in by %s",
			    keep_groups_line(plan));
	}
}

static void judge_groups(const struct plan *plan, struct findings *out)
{
	const json_t *view = view_of(plan);

	FOREACH_PODMAN_OPTION(option, view, "group-add") {
		const char *group = j_str(option, "value");

		if (streq(group, "keep-groups"))
			continue;
		if (j_true(view, "identity.groups"))
			fix(fail(at(out, option),
				 "Podman refuses to start with %s beside keep-groups",
				 option_text(option)),
			    "", "remove %s", option_text(option));
		else if (contains(group, "keep-groups"))
			fix_line(
				fail(at(out, option),
				     "Podman takes %s for the name of one group, and will not find it",
				     group),
				"", keep_groups_line(plan), "in its place");
		else if (plan->host.user && j_get(view, "targets") &&
			 (in_words("render video", group) ||
			  node_of_group(plan->host.census, group)))
			fix_line(
				warn(at(out, option),
				     "%s grants nothing: in a rootless container that id is not the host's",
				     option_text(option)),
				"", keep_groups_line(plan), "in its place");
	}
	if (view && plan->host.user)
		judge_supplementary(plan, out);
}

static size_t count_serving(const json_t *view, const struct backend *backend)
{
	size_t n = 0;

	J_FOREACH(reach, j_get(view, "reached"))
		n += reach_serves(reach) && backend_suits(backend, j_get(reach, "device"));
	return n;
}

static void judge_environment(const struct plan *plan, struct findings *out)
{
	const json_t *view = view_of(plan), *choice = view_vulkan_choice(view);
	const json_t *target = json_array_get(j_get(view, "targets"), 0);
	const json_t *indices = view_variable(view, "GGML_VK_VISIBLE_DEVICES");
	const char *name = j_str(view, "backend.device_name");
	size_t stem = name ? strcspn(name, "0123456789") : 0;

	if (!target || !reach_serves(view_reached(view, j_get(target, "device"))))
		return;
	out->device = j_get(target, "device");
	if (choice && j_is(target, "backend", "vulkan") &&
	    !vulkan_choice_allows(choice, out->device))
		fix(fail(at(out, choice), "%s leaves out the Vulkan driver of %s",
			 j_str(choice, "value"), device_label(out->device)),
		    "", "remove it, or name that driver");
	if (indices && j_is(target, "backend", "vulkan"))
		fix(warn(at(out, indices),
			 "%s counts every Vulkan device in the container, so it can pick a software one",
			 j_str(indices, "value")),
		    "", "remove it, and pass just the one GPU");
	if (name && in_words("vulkan cuda hip", j_str(view, "backend.name")) &&
	    parse_number(name + stem, 10) >=
		    (int64_t)count_serving(view, backend_by_name(j_str(view, "backend.name"))))
		fix(warn(at(out, j_get(view, "backend.entry")),
			 "%s is past the last GPU that the unit passes; inside, they count from 0",
			 name),
		    "", "write %.*s0 in its place", (int)stem, name);
	if (name && j_is(view, "backend.name", "cpu") && j_is(out->device, "kind", "gpu"))
		fix(warn(at(out, j_get(view, "backend.entry")),
			 "%s keeps the engine on the CPU, though the unit passes %s",
			 j_str(view, "backend.why"), device_label(out->device)),
		    "", "name the GPU there, or stop passing it");
}

const struct rule unit_rules[] = {
	{ "unit.syntax",
	  RULE_AUDIT,
	  { .plan = judge_syntax },
	  "Quadlet reads the unit and its drop-ins as they were meant. It refuses a file with a byte order mark or a stray line, drops a value with an open quote, and hands a trailing comment to Podman." },
	{ "unit.keys",
	  RULE_AUDIT,
	  { .plan = judge_keys },
	  "This host's Podman has every key under [Container], and reads the unit's drop-ins. For one key that it lacks there is no service at all, and one line in the journal." },
	{ "unit.groups",
	  RULE_AUDIT,
	  { .plan = judge_groups },
	  "The unit's group settings do something. In a rootless container only keep-groups brings a host group in, and it must stand alone; SupplementaryGroups= cannot add one to a user's unit." },
	{ "unit.environment",
	  RULE_AUDIT,
	  { .plan = judge_environment },
	  "The variables and arguments that choose a Vulkan driver or the engine's device agree with what the unit passes." },
	{},
};
