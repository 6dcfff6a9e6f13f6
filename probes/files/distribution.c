#include "probes/files/distribution.h"

#include "lib/file.h"
#include "lib/formats/requirement.h"
#include "lib/pool.h"

#define DIST_INFO "*.dist-info"

const char *distribution_site(const struct view *view, const char *file)
{
	for (const char *directory = file; startswith(directory, "/") && directory[1];) {
		directory = path_parent(directory);
		if (j_at(view_list(view, directory, DIST_INFO), 0))
			return directory;
	}
	return NULL;
}

static json_t *describe(const struct view *view, const char *site, const char *dist_info)
{
	char *metadata = view_read(view, text("%s/%s/METADATA", site, dist_info));
	const char *name = field_of(metadata, "Name"), *version = field_of(metadata, "Version");

	/* Validate the name and version, because suggested commands include them. */
	if (!made_of(name, "._-") || !made_of(version, ".+!_-"))
		return NULL;

	json_t *distribution = pool_json(json_object());

	j_set_str(distribution, "name", requirement_name(name));
	j_set_str(distribution, "version", version);
	j_set_str(distribution, "site", site);
	j_set_bool(distribution, "has_pip", j_at(view_list(view, site, "pip-" DIST_INFO), 0));
	FOREACH_LINE(line, metadata)
		j_add_str(j_array(distribution, "requires"),
			  startswith(strip(line), "Requires-Dist: "));
	return distribution;
}

/*
 * Returns the distribution whose RECORD file contains `part`. A newline is prepended to the file,
 * so that a `part` that starts with a newline also matches the first line.
 */
static json_t *find_by_record(const struct view *view, const char *site, const char *part)
{
	J_FOREACH_STR(dist_info, site ? view_list(view, site, DIST_INFO) : NULL) {
		const char *record = view_read(view, text("%s/%s/RECORD", site, dist_info));

		if (record && contains(text("\n%s", record), part))
			return describe(view, site, dist_info);
	}
	return NULL;
}

json_t *distribution_owning(const struct view *view, const char *path)
{
	const char *site = distribution_site(view, path);

	return site ? find_by_record(view, site, text("\n%s", path + strlen(site) + 1)) : NULL;
}

json_t *distribution_with_file(const struct view *view, const char *site, const char *name)
{
	return find_by_record(view, site, text("/%s,", name));
}
