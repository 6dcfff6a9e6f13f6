#include "probes/files/saved-census.h"

#include "lib/census/census.h"
#include "lib/embedded.h"
#include "lib/file.h"
#include "lib/schema.h"

json_t *census_load(const char *path)
{
	json_t *census = load_json(path, CENSUS_MAX);
	const char *name = input_name(path);

	if (j_int(census, "schema_version") > SCHEMA_VERSION)
		die("%s: census format %s is newer than this program; upgrade it", name,
		    j_show(census, "schema_version"));
	if (!j_get(census, "schema_version") || !census_devices(census))
		die("%s: not a census; make one with \"tts-preflight census --json\"", name);

	/* A member of the wrong type would read as unknown, which could hide a failure. */
	const char *problem = schema_check(embedded_json("schemas/census.schema.json"), census);
	if (problem)
		die("%s: %s", name, problem);
	return census;
}
