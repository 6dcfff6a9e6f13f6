#include "lib/formats/lock.h"

#include "tests/fuzz/fuzz.h"

static void fuzz(char *input, size_t size)
{
	struct lock lock;

	if (!lock_parse(input, &lock))
		return;
	assert(is_count(lock.pid) && is_count(lock.major) && is_count(lock.minor));
	assert(is_count(lock.inode) && lock.major >= 0 && lock.minor >= 0 && lock.inode >= 0);
}
