#include "probes/live/ollama.h"

#include "lib/file.h"
#include "lib/pool.h"

/* A manifest's path is manifests/REGISTRY/NAMESPACE/MODEL/TAG. */
#define MANIFEST_DEPTH 4
#define LISTING_MAX (256 * KIB)
#define MANIFEST_MAX (64 * KIB)

/* A manifest lists the model's files as layers. The weights are by far the largest of them. */
static int64_t model_bytes(const char *path)
{
	_cleanup_free_ char *content = read_file(path, MANIFEST_MAX);
	json_auto_t *manifest = content ? json_loads(content, 0, NULL) : NULL;
	int64_t bytes = UNKNOWN;

	J_FOREACH(layer, j_get(manifest, "layers"))
		bytes = add_known(bytes, j_int(layer, "size"));
	return bytes;
}

static void find_largest(json_t *largest, const char *directory, int depth, int64_t *budget)
{
	json_auto_t *paths = list_directory_within(directory, "*", budget);

	J_FOREACH_STR(path, paths) {
		int64_t bytes = depth == MANIFEST_DEPTH ? model_bytes(path) : UNKNOWN;

		if (depth < MANIFEST_DEPTH)
			find_largest(largest, path, depth + 1, budget);
		if (bytes > j_int(largest, "bytes")) {
			j_set_int(largest, "bytes", bytes);
			j_set_str(largest, "name",
				  text("%s:%s", path_name(directory), path_name(path)));
		}
	}
}

json_t *ollama_largest_model(const char *directory)
{
	json_t *largest = pool_json(json_object());

	find_largest(largest, text("%s/manifests", directory), 1, &(int64_t){ LISTING_MAX });
	return j_get(largest, "bytes") ? largest : NULL;
}
