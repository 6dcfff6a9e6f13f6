#include "probes/files/engine-options.h"

#include "lib/file.h"
#include "lib/pool.h"
#include "lib/usage.h"

json_t *binary_find_words(const char *path, const json_t *words)
{
	_cleanup_close_ int fd = path ? open_regular(path) : -1;
	json_t *seen = pool_json(json_object());

	J_FOREACH_STR(word, words) {
		int found = file_mentions_option(fd, word);

		if (found < 0)
			return NULL;
		j_set_bool(seen, word, found);
	}
	return seen;
}
