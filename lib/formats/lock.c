#include "lib/formats/lock.h"

#include "lib/json.h"
#include "lib/number.h"

/* Example line: "1: -> FLOCK  ADVISORY  WRITE 23859 fe:00:10952806 0 EOF" */
bool lock_parse(const char *line, struct lock *ret)
{
	json_auto_t *words = j_split(line, " \t:");
	size_t class = streq(j_at(words, 1), "->") ? 2 : 1;
	struct lock lock = {
		.waiting = class == 2,
		.pid = parse_number(j_at(words, class + 3), 10),
		.major = parse_number(j_at(words, class + 4), 16),
		.minor = parse_number(j_at(words, class + 5), 16),
		.inode = parse_number(j_at(words, class + 6), 10),
	};

	if (!in_words("FLOCK POSIX OFDLCK", j_at(words, class)) || lock.major < 0 ||
	    lock.minor < 0 || lock.inode < 0)
		return false;
	*ret = lock;
	return true;
}
