#include "lib/pool.h"

static void release_json(void *tree)
{
	json_decref(tree);
}

json_t *pool_json(json_t *tree)
{
	return tree ? pool_with(tree, release_json) : NULL;
}

const char *pool_string(const char *s)
{
	return s ? pool(strdup(s)) : NULL;
}

void *pool_copy(const void *object, size_t size)
{
	return memcpy(pool_with(malloc(size), free), object, size);
}

void *list_grow(void *items, size_t n)
{
	/* Double the array when the items and the terminating NULL fill it: at n = 0, 1, 3, 7... */
	if ((n & (n + 1)) != 0)
		return items;

	void *grown = pool_with(calloc(2 * (n + 1), sizeof(void *)), free);
	return n > 0 ? memcpy(grown, items, n * sizeof(void *)) : grown;
}
