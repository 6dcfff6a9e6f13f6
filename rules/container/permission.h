/*
 * Emulates the kernel's permission check, for a file that the census describes or for a component
 * of a model's path (an item of its `way` array).
 */
#pragma once

#include "lib/json.h"

/*
 * The IDs of a process on the host. A negative ID stands for a subordinate ID, which owns no files.
 */
struct credentials {
	int64_t uid, gid;
	const json_t *groups;
	/* True to honor a user ACL entry that logind may have added for a seat login. */
	bool seated;
};

/* True if all access in `wanted`, a subset of "rwx", is granted. False if the mode is unknown. */
bool permission_granted(const json_t *file, const struct credentials *who, const char *wanted);

int64_t permission_mode(const json_t *file);

/* True if membership of a device node's group, other than root, gives read and write access. */
bool permission_group_serves(const json_t *node);
