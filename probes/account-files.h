/*
 * Reads files on behalf of another account. That account's symlinks can point anywhere and its
 * files can be of any size, so root reads them with the account's permissions, and reads at most
 * ACCOUNT_READ_MAX bytes per account in one run. For any caller but root, these are plain reads.
 */
#pragma once

#include "lib/file.h"

#define ACCOUNT_READ_MAX (4 * MIB)
/*
 * Size limit for one systemd file, which can take a hundred times its size in memory once parsed.
 */
#define ACCOUNT_UNIT_MAX (256 * KIB)

/*
 * Makes root act with the permissions of `user` until the end of the enclosing block, which must
 * not start a child process. Has no effect inside another such block, or if `user` is NULL.
 */
#define AS_ACCOUNT(user) ACCOUNT_BLOCK(account_enter(user))

/*
 * Like AS_ACCOUNT(), for the first non-root account that owns a component of the path, and so
 * controls where the path leads.
 */
#define AS_OWNER_OF(path) ACCOUNT_BLOCK(account_enter_owner(path))

#define ACCOUNT_BLOCK(enter) \
	__attribute__((unused)) _cleanup_(account_leave) const bool account_entered = (enter)

bool account_enter(const char *user);
bool account_enter_owner(const char *path);
void account_leave(const bool *entered);

/* True if root is currently acting as another account, inside one of the blocks above. */
bool account_is_other(void);

/*
 * True if the effective user is `user` (NULL for root), so that "Permission denied" here would
 * apply to that user too.
 */
bool account_is(const char *user);

/*
 * Like read_file() and list_directory_within(), but fail with EDQUOT once ACCOUNT_READ_MAX bytes
 * have been read for the current account.
 */
char *account_read_file(const char *path, int64_t limit);
json_t *account_list(const char *path, const char *globs);
const char *account_read_error(int error, int64_t limit);

/*
 * Returns a new array of the *.conf files in the given directories, sorted by file name. Of files
 * with the same name, the one in the last directory is kept. A directory that exists but cannot be
 * listed comes first in the array, with a trailing slash.
 */
json_t *account_dropins(const json_t *directories);

/* Return the numeric id of a user or group name, or UNKNOWN. */
int64_t account_user_id(const char *name);
int64_t account_group_id(const char *name);

/* Returns the user name for a uid, or the uid as a string if it has no name. */
const char *account_name(int64_t uid);

/*
 * Returns a new object {user, uid, gid, home, private_group, groups[]}, or NULL if the account does
 * not exist.
 */
json_t *account_describe(const char *user);

/*
 * Returns a new array of user names: `named`, and the accounts that are logged in or have lingering
 * on, since only those can run a user unit. Listing all accounts instead could query a directory
 * server and automount every home directory.
 */
json_t *accounts_with_manager(const char *named);
