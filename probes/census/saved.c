#include "probes/census/saved.h"

#include "lib/census/census.h"
#include "lib/embedded.h"
#include "lib/file.h"
#include "lib/schema.h"

static const char *problem_of(const json_t *census)
{
	if (j_int(census, "schema_version") > SCHEMA_VERSION)
		return text("census format %s is newer than this program; upgrade it",
			    j_show(census, "schema_version"));
	if (!j_get(census, "schema_version") || !census_devices(census))
		return "not a census; make one with \"tts-preflight census --json\"";
	/*
	 * Check the schema, because a member of the wrong type would read as unknown and could hide
	 * a failure.
	 */
	return schema_check(embedded_json("schemas/census.schema.json"), census);
}

/* Adds the members that the rules expect to a census saved by an earlier release. */
static void migrate(json_t *census)
{
	json_t *podman = j_get(census, "podman");

	/* Release 0.1.0 did not read this setting, and assumed its default. */
	if (podman && !json_object_get(podman, "netns"))
		j_set_str(podman, "netns", "private");
	census_mark_ambiguous_names(census);
}

json_t *census_read(const char *path, const char **ret_problem)
{
	json_auto_t *census = read_json(path, CENSUS_MAX, ret_problem);
	const char *problem = census ? problem_of(census) : NULL;

	if (problem)
		*ret_problem = text("%s: %s", input_name(path), problem);
	else
		migrate(census);
	return problem ? NULL : json_incref(census);
}

json_t *census_load(const char *path)
{
	const char *problem;
	json_t *census = census_read(path, &problem);

	if (!census)
		die("%s", problem);
	return census;
}
