#include "probes/files/saved-census.h"

#include "lib/census/census.h"
#include "lib/file.h"

json_t *census_load(const char *path)
{
	json_t *census = load_json(path, CENSUS_MAX);
	int64_t version = j_int(census, "schema_version");

	if (version > SCHEMA_VERSION)
		die("%s: census format %s is newer than this program; upgrade it", path,
		    j_show(census, "schema_version"));
	if (version < 1 || !json_is_array(census_devices(census)))
		die("%s: not a census; make one with \"tts-preflight census --json\"", path);
	J_FOREACH(device, census_devices(census))
		if (!j_str(device, "id"))
			die("%s: devices[%zu] has no id", path, J_INDEX(device));
	return census;
}
