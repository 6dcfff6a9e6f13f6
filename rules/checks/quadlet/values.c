/* Finds the values and combinations of keys for which the Quadlet generator rejects a unit. */
#include "lib/number.h"
#include "rules/checks/quadlet/quadlet.h"
#include "rules/container/quadlet/keys.h"
#include "rules/user-files.h"

#define EXPLICIT_MAPS "UserNS UIDMap GIDMap SubUIDMap SubGIDMap"
#define SOURCED_MOUNTS "bind glob image volume artifact"

static const struct {
	const char *section, *key, *allowed;
	bool may_be_empty;
} choices[] = {
	{ "Service", "Type", "notify oneshot" },
	{ "Service", "KillMode", "mixed control-group" },
	{ "Container", "RemapUsers", "keep-id auto manual", .may_be_empty = true },
};

static const struct pair {
	const char *key;
	const char *needs, *line; /* A key that `key` requires, and a line that supplies it. */
	const char *excludes;	  /* Keys that cannot be used together with `key`. */
	const char *since;
} pairs[] = {
	{ "Rootfs", .excludes = "Image" },
	{ "ReloadSignal", .excludes = "ReloadCmd" },
	{ "Group", "User", "User=0", .since = "4.8" },
	{ "RemapUsers", .excludes = EXPLICIT_MAPS, .since = "4.8" },
	{ "RemapUid", .excludes = EXPLICIT_MAPS, .since = "4.8" },
	{ "RemapGid", .excludes = EXPLICIT_MAPS, .since = "4.8" },
	{ "RemapUid", "RemapUsers", "RemapUsers=manual" },
	{ "RemapGid", "RemapUsers", "RemapUsers=manual" },
};

/*
 * Returns the value of a single-valued key with its quotes removed, as this Podman version does it.
 */
static const char *unquoted_value(const json_t *entry, const char *podman)
{
	const char *value = either(j_str(entry, "value"), "");

	if (!version_below(podman, PAIRED_QUOTES_SINCE))
		return unit_unquote(value);
	value += strspn(value, "\"");

	size_t length = strlen(value);
	while (length > 0 && value[length - 1] == '"')
		length--;
	return text("%.*s", (int)length, value);
}

static void judge_choices(const json_t *unit, struct findings *out, const char *podman)
{
	FOREACH_ROW(choice, choices) {
		const json_t *entry = unit_last_written(unit, choice->section, choice->key);
		json_auto_t *allowed = j_split(choice->allowed, " ");

		if (!entry || j_has(allowed, unquoted_value(entry, podman)) ||
		    (choice->may_be_empty && !*unquoted_value(entry, podman)))
			continue;
		fix_line_in_place(fail(at(out, entry), NO_SERVICE "%s must be %s, not \"%s\"",
				       choice->key, j_join(allowed, " or "), j_str(entry, "value")),
				  "", text("%s=%s", choice->key, j_at(allowed, 0)));
	}
}

static void fix_line_above(json_t *finding, const json_t *entry, const char *line)
{
	struct patch patch = { 0 };
	const char *file = j_str(entry, "file"), *content = patch_source(&patch, file);
	size_t start = line_offset(content, j_int(entry, "line"));

	patch_insert(&patch, file, start, text("%s%s", line, line_break(content, start)));
	fix_patch(fix_line(finding, "", line, "above it"), &patch);
}

static void judge_pair(const json_t *unit, struct findings *out, const struct pair *pair)
{
	const json_t *entry = unit_last(unit, "Container", pair->key);
	json_auto_t *excluded = j_split(pair->excludes, " ");

	if (!entry)
		return;
	if (pair->needs && !unit_value(unit, "Container", pair->needs))
		fix_line_above(fail(at(out, entry), NO_SERVICE "it has %s without %s", pair->key,
				    pair->needs),
			       entry, pair->line);
	J_FOREACH_STR(other, excluded)
		if (unit_value(unit, "Container", other))
			fix(fail(at(out, entry), NO_SERVICE "it has both %s and %s", other,
				 pair->key),
			    "", "remove one of the two");
}

static void judge_kept_ids(const json_t *unit, struct findings *out, const char *key)
{
	json_auto_t *ids = unit_words(unit, "Container", key, UNIT_LIST);

	if (streq(unit_value(unit, "Container", "RemapUsers"), "keep-id") &&
	    json_array_size(ids) > 1)
		fix(fail(at(out, json_array_get(ids, 1)),
			 NO_SERVICE "with RemapUsers=keep-id, %s takes a single id", key),
		    "", "keep one");
}

/* Checks ExposeHostPort=. Like Quadlet, this looks only at the end of the value. */
static void judge_exposed_ports(const json_t *unit, struct findings *out)
{
	json_auto_t *entries = unit_all(unit, "Container", "ExposeHostPort");

	J_FOREACH(entry, entries)
		if (!in_globs("*[0-9],*[0-9]/tcp,*[0-9]/udp", j_str(entry, "value")))
			fix(fail(at(out, entry),
				 NO_SERVICE "\"%s\" is not a port or a range of ports",
				 j_str(entry, "value")),
			    "", "write it as 8080, 8080-8090 or 8080/udp");
}

static const char *mount_fault(const char *mount, const char *podman)
{
	json_auto_t *fields = j_split(mount, ",");
	const char *type = NULL;
	bool has_source = false;

	J_FOREACH_STR(field, fields) {
		if (contains(field, "\"") && !in_globs("\"*,*\"", field))
			return "has a quote in the middle of a field";
		if (in_words("src source", field))
			return "has a source with no value";
		type = either(type, startswith(field, "type="));
		has_source |= in_globs("src=?*,source=?*", field);
	}
	if (!type && version_below(podman, "5.6"))
		return "has no type=";
	if (!has_source && in_words(SOURCED_MOUNTS, either(type, "volume")) &&
	    !(streq(either(type, "volume"), "volume") && version_at_least(podman, "6.0")))
		return "has no source=";
	return NULL;
}

static void judge_mounts(const json_t *unit, struct findings *out, const char *podman)
{
	json_auto_t *entries = unit_all(unit, "Container", "Mount");

	J_FOREACH(entry, entries) {
		json_auto_t *words =
			unit_comment(j_str(entry, "value")) ? NULL : unit_split(entry, UNIT_ARGS);

		J_FOREACH(word, words)
			if (mount_fault(j_str(word, "value"), podman))
				fix(fail(at(out, word), NO_SERVICE "the mount %s %s",
					 j_str(word, "value"),
					 mount_fault(j_str(word, "value"), podman)),
				    "",
				    "write it as type=bind,source=PATH,target=PATH, with no spaces");
	}
}

void judge_values(const struct binding *binding, struct findings *out)
{
	const json_t *unit = binding->container->source.document;
	const char *podman = host_runtime_version(binding->host);

	if (endswith(j_str(unit, "file"), ".container") &&
	    !unit_value(unit, "Container", "Image") && !unit_value(unit, "Container", "Rootfs"))
		fix(fail(at(out, unit), NO_SERVICE "it has no Image under [Container]"), "",
		    "add one");
	judge_choices(unit, out, podman);
	FOREACH_ROW(pair, pairs)
		if (!version_below(podman, pair->since))
			judge_pair(unit, out, pair);
	judge_kept_ids(unit, out, "RemapUid");
	judge_kept_ids(unit, out, "RemapGid");
	judge_exposed_ports(unit, out);
	judge_mounts(unit, out, podman);
}
