/* Checks that this host's Podman supports every key that the Quadlet uses. */
#include <strings.h>

#include "lib/embedded.h"
#include "lib/formats/unit.h"
#include "lib/number.h"
#include "rules/checks/quadlet/quadlet.h"
#include "rules/container/quadlet/keys.h"
#include "rules/user-files.h"

#define PAST_KNOWN_KEYS "5.9" /* the first version that quadlet-keys.json does not cover */

/* Returns an equivalent PodmanArgs= line for a Podman that lacks the entry's key, or NULL. */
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
	if (in_words("Device Devices AddDevices", key))
		return "AddDevice";
	return in_words("AddGroup GroupsAdd", key) ? "GroupAdd" : NULL;
}

/* Reports a key that this Podman may not support. Returns true if it is supported. */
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
			       "Podman %s generates no service from this file: %s needs Podman %s",
			       podman, key, since);
		j_set_str(evidence(finding), "since", since);
		if (as_argument(entry))
			automatic(fix_line_in_place(finding, "", as_argument(entry)));
		fix(finding, "root", "%supgrade to Podman %s or later",
		    as_argument(entry) ? "" : "remove the line, or ", since);
	} else if (!likely && !version_below(podman, PAST_KNOWN_KEYS)) {
		unknown(at(out, entry),
			"no Podman before " PAST_KNOWN_KEYS
			" has the key %s, and a Podman that lacks it generates no service from this file",
			key);
	} else {
		finding = fail(at(out, entry), NO_SERVICE "[Container] has no key %s", key);
		if (likely)
			automatic(fix_line_in_place(finding, "",
						    text("%s=%s", likely, j_str(entry, "value"))));
		else
			fix(finding, "",
			    "remove the line, or move it to the section where it belongs");
	}
	return false;
}

static bool judge_container_section(struct findings *out, const json_t *unit, const char *podman)
{
	json_auto_t *seen = json_object();
	bool fine = true;

	J_FOREACH(entry, j_get(unit, "entries"))
		if (j_is(entry, "section", "Container") &&
		    !json_object_get(seen, j_str(entry, "key"))) {
			j_set_bool(seen, j_str(entry, "key"), true);
			fine &= judge_key(out, entry, podman);
		}
	return fine;
}

/*
 * Checks the keys under [Quadlet]. Before Podman 5.3, that section is passed on to systemd, which
 * ignores it.
 */
static bool judge_quadlet_section(struct findings *out, const json_t *unit, const char *podman)
{
	J_FOREACH(entry, j_get(unit, "entries"))
		if (j_is(entry, "section", "Quadlet") &&
		    !j_is(entry, "key", "DefaultDependencies") && !version_below(podman, "5.3")) {
			fix(fail(at(out, entry), NO_SERVICE "[Quadlet] has no key %s",
				 j_str(entry, "key")),
			    "", "remove the line, or move it to the section where it belongs");
			return false;
		}
	return true;
}

void judge_keys(const struct binding *binding, struct findings *out)
{
	const char *podman = host_runtime_version(binding->host);
	const json_t *unit = binding->container->source.document;
	bool fine = !j_get(unit, "ignored_dropins");

	if (version_below(podman, QUADLET_SINCE)) {
		fix(fail(out, "Podman %s has no Quadlet, so it ignores this file", podman), "root",
		    "upgrade to Podman " QUADLET_SINCE " or later");
		return;
	}
	J_FOREACH_STR(dropin, j_get(unit, "ignored_dropins")) {
		struct findings there = { out->list, out->rule, .file = dropin };

		fix(fail(&there, "Podman %s silently ignores this drop-in", podman), "",
		    "copy its lines into %s", out->file);
	}
	if (!generator_accepted(unit)) {
		fine &= judge_container_section(out, unit, podman);
		fine &= judge_quadlet_section(out, unit, podman);
	}
	if (fine)
		pass(at(out, unit), "%s has every key that this unit uses",
		     podman ? text("Podman %s", podman) : "any Quadlet");
}
