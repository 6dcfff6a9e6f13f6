#include "lib/path.h"

#include "lib/json.h"

const char *path_resolve(const char *directory, const char *path)
{
	json_auto_t *parts = j_split(*path == '/' ? path : text("%s/%s", directory, path), "/");
	json_auto_t *kept = json_array();

	J_FOREACH_STR(part, parts)
		if (streq(part, ".."))
			json_array_remove(kept, json_array_size(kept) - 1);
		else if (!streq(part, "."))
			j_add_str(kept, part);
	return text("/%s", j_join(kept, "/"));
}

const char *path_below(const char *directory, const char *path)
{
	if (streq(directory, path))
		return "";
	return startswith(path, streq(directory, "/") ? directory : text("%s/", directory));
}
