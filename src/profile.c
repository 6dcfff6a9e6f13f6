#include "src/profile.h"

#include "lib/file.h"
#include "lib/spelling.h"
#include "src/data.h"

#define PROFILE_MAX MIB

json_t *profile_load(const char *name_or_path)
{
	json_auto_t *names = profile_names();

	if (j_has(names, name_or_path))
		return json_incref(profile_built_in(name_or_path));
	if (data_skipped_engine(name_or_path))
		die("the engine \"%s\" is not available until %s is corrected", name_or_path,
		    data_skipped_engine(name_or_path));
	if (!contains(name_or_path, "/") && !endswith(name_or_path, ".json") &&
	    !path_exists(name_or_path))
		die("unknown engine \"%s\"%s", name_or_path,
		    either(did_you_mean(name_or_path, names),
			   text("; give a profile file, or one of %s", j_join(names, ", "))));

	json_t *profile = load_json(name_or_path, PROFILE_MAX);
	const char *problem = profile_complete(profile);
	if (problem)
		die("%s: %s", name_or_path, problem);
	return profile;
}
