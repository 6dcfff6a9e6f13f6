#include "rules/framework/bounds.h"

#include "lib/number.h"
#include "rules/framework/wheels.h"

static json_t *entry_of(const json_t *installed, const json_t *row, const char *key)
{
	return json_object_get(installed, either(j_str(row, key), ""));
}

/*
 * True if the row covers the installed version of its package. A row without a version range also
 * covers an unpinned package.
 */
static bool applies(const json_t *row, const json_t *installed)
{
	const json_t *own = entry_of(installed, row, "package");

	if (!j_get(row, "from") && !j_get(row, "to"))
		return own;
	return has_version(row, json_string_value(own));
}

enum bound_state bound_state(const json_t *row, const json_t *installed)
{
	const json_t *other = entry_of(installed, row, "needs");
	const char *version = json_string_value(other);

	if (!other || !applies(row, installed))
		return BOUND_UNRELATED;
	/* An unpinned package gets the newest release, which meets any lower bound. */
	if (!version)
		return j_get(row, "below") ? BOUND_OPEN : BOUND_UNRELATED;
	if (version_below(version, j_str(row, "at_least")) ||
	    version_at_least(version, j_str(row, "below")))
		return BOUND_BROKEN;
	return BOUND_KEPT;
}

const char *bound_requirement(const json_t *row)
{
	json_auto_t *limits = json_array();

	if (j_get(row, "at_least"))
		j_add_str(limits, text(">=%s", j_show(row, "at_least")));
	if (j_get(row, "below"))
		j_add_str(limits, text("<%s", j_show(row, "below")));
	return text("%s%s", j_show(row, "needs"), j_join(limits, ","));
}

const char *bound_message(const json_t *row, const json_t *installed)
{
	const char *own = json_string_value(entry_of(installed, row, "package")),
		   *other = json_string_value(entry_of(installed, row, "needs"));

	return text(
		"%s%s needs %s%s %s", j_show(row, "package"), own ? text(" %s", own) : "",
		bound_requirement(row),
		other ? text("; with %s %s,", j_show(row, "needs"), other) :
			", but that package is not pinned to an exact version; with a later version,",
		either(j_str(row, "effect"), "its native library does not load"));
}

const char *bound_violated(const json_t *installed)
{
	J_FOREACH(row, framework_facts("bounds"))
		if (bound_state(row, installed) == BOUND_BROKEN)
			return bound_message(row, installed);
	return NULL;
}
