/* The kernel's permission check, on a file as the census or a model's `way` describes it. */
#pragma once

#include "lib/json.h"

/*
 * Who a process is on the host. A negative id is one of the subordinate range, which owns
 * nothing.
 */
struct credentials {
	int64_t uid, gid;
	const json_t *groups;
	bool seated; /* count a user's ACL that a seat login may have put there */
};

/* Whether all of `wanted`, letters out of "rwx", are granted. False when the mode is unknown. */
bool permission_granted(const json_t *file, const struct credentials *who, const char *wanted);

int64_t permission_mode(const json_t *file);

/* Whether joining the node's group, and keeping it, is a sane way in. */
bool permission_group_serves(const json_t *node);
