/* Checks that the other Quadlet files that a unit refers to exist. */
#include "lib/number.h"
#include "rules/checks/quadlet/quadlet.h"
#include "rules/container/quadlet/keys.h"
#include "rules/user-files.h"

#define DEPENDENCY_KEYS                                                                 \
	"After Before BindsTo Conflicts OnFailure OnSuccess PartOf PropagatesReloadTo " \
	"PropagatesStopTo ReloadPropagatedFrom Requires Requisite StopPropagatedFrom Upholds Wants"
#define DEPENDENCIES_SINCE version_threshold("podman_quadlet_dependencies")

/*
 * Keys whose value can name another Quadlet file, and the Podman version from which that file must
 * exist.
 */
static const struct {
	const char *key, *files, *since;
} references[] = {
	{ "Image", "*.image", "4.8" },
	{ "Image", "*.build", "5.2" },
	{ "Pod", "*.pod", "5.0" },
	{ "Network", "*.network", "5.3" },
	{ "Network", "*.container", "5.3" },
	{ "Volume", "*.volume,*.artifact", "5.3" },
	{ "Mount", "*.volume,*.image,*.artifact", "5.3" },
};

static void judge_name(const json_t *unit, struct findings *out, const json_t *entry,
		       const char *name)
{
	if (json_object_get(j_get(unit, "nearby"), name) ||
	    json_object_get(j_get(unit, "search.files"), name))
		return;
	if (!j_get(unit, "search") || j_count(unit, "search.unreadable") > 0)
		unknown(at(out, entry),
			"%s is not in this unit's directory, and whether it is installed is unknown",
			name);
	else
		fix(fail(at(out, entry),
			 NO_SERVICE "%s is neither in the same directory nor installed", name),
		    "", "put %s in this unit's directory, or correct the name", name);
}

/*
 * Returns the part of a value that may name a Quadlet file, or NULL. A host path never names one.
 */
static const char *name_in(const char *key, const char *value)
{
	json_auto_t *fields = j_split(value, streq(key, "Mount") ? "," : "\"");
	const char *name = NULL;

	if (in_words("Image Pod", key))
		return j_join(fields, "");
	if (!streq(key, "Mount") && (streq(key, "Network") || contains(value, ":")))
		name = text("%.*s", (int)strcspn(value, ":"), value);
	J_FOREACH_STR(field, fields)
		if (streq(key, "Mount") && in_globs("src=*,source=*", field))
			name = text("%s", strchr(field, '=') + 1);
	return streq(key, "Network") || !in_globs("[./]*", name) ? name : NULL;
}

static void judge_word(const json_t *unit, struct findings *out, const json_t *word,
		       const char *podman)
{
	const char *key = j_str(word, "key"), *value = j_str(word, "value");
	const char *name = name_in(key, value);

	if (streq(key, "Pod") && !endswith(name, ".pod") && quadlet_has_key(podman, key))
		fix_line_in_place(
			fail(at(out, word), NO_SERVICE "Pod takes the name of a .pod file"), "",
			text("PodmanArgs=--pod=%s", name));
	if (streq(key, "Network") && endswith(name, ".container") && contains(value, ":"))
		fix_line_in_place(fail(at(out, word),
				       NO_SERVICE "another container's network takes no options"),
				  "", text("Network=%s", name));
	FOREACH_ROW(row, references)
		if (streq(row->key, key) && in_globs(row->files, name) &&
		    !version_below(podman, row->since))
			judge_name(unit, out, word, name);
}

static void judge_dependencies(const json_t *unit, struct findings *out)
{
	json_auto_t *keys = j_split(DEPENDENCY_KEYS, " ");

	J_FOREACH_STR(key, keys) {
		json_auto_t *words = unit_words(unit, "Unit", key, UNIT_LIST);

		J_FOREACH(word, words)
			if (in_globs(QUADLET_FILES, j_str(word, "value")))
				judge_name(unit, out, word, j_str(word, "value"));
	}
}

void judge_references(const struct binding *binding, struct findings *out)
{
	const json_t *unit = binding->container->source.document;
	const char *podman = host_runtime_version(binding->host);
	json_auto_t *entries = quadlet_entries_in_effect(unit);

	if (generator_accepted(unit))
		return;
	J_FOREACH(entry, entries) {
		const char *key = j_str(entry, "key");

		if (!in_words("Image Pod Network Volume Mount", key) ||
		    unit_comment(j_str(entry, "value")))
			continue;

		json_auto_t *words = unit_split(entry, quadlet_key_syntax(key));
		J_FOREACH(word, words)
			judge_word(unit, out, word, podman);
	}
	if (!version_below(podman, DEPENDENCIES_SINCE))
		judge_dependencies(unit, out);
}
