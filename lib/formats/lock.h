#pragma once

#include "lib/util.h"

struct lock {
	bool waiting;
	int64_t pid; /* The process that took it, which may have exited. UNKNOWN for an OFD lock. */
	int64_t major, minor, inode;
};

/* One line of /proc/locks, or what follows "lock:" in fdinfo. False for leases and bad lines. */
bool lock_parse(const char *line, struct lock *ret);
