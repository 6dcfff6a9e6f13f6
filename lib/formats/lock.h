/* Parses the file locks that the kernel lists in /proc. */
#pragma once

#include "lib/util.h"

struct lock {
	bool waiting;
	/* The process that took the lock, which may have exited. UNKNOWN for an OFD lock. */
	int64_t pid;
	int64_t major, minor, inode;
};

/*
 * Parses one line of /proc/locks, or the text after "lock:" in fdinfo. Returns false for leases and
 * malformed lines.
 */
bool lock_parse(const char *line, struct lock *ret);
