/*
 * Reading files on behalf of another account. Its links can lead anywhere and its files can be of
 * any size, so root reads them with that account's rights, and no more than ACCOUNT_READ_MAX of
 * them in one run. For any other caller, these are plain reads.
 */
#pragma once

#include "lib/file.h"

#define ACCOUNT_READ_MAX (4 * MIB)
/* For one of systemd's files, which can take a hundred times its size once it is parsed. */
#define ACCOUNT_UNIT_MAX (256 * KIB)

/*
 * Root has the account's rights until the end of the block, which must start no child. A block
 * inside another changes nothing, and neither does a NULL user.
 */
#define AS_ACCOUNT(user) ACCOUNT_BLOCK(account_enter(user))

/* The same for the first account that owns a part of the path, and so decides where it leads. */
#define AS_OWNER_OF(path) ACCOUNT_BLOCK(account_enter_owner(path))

#define ACCOUNT_BLOCK(enter) \
	__attribute__((unused)) _cleanup_(account_leave) const bool account_entered = (enter)

bool account_enter(const char *user);
bool account_enter_owner(const char *path);
void account_leave(const bool *entered);

/* Whether root is inside such a block. */
bool account_is_other(void);

/* Whether a read that is denied here would be denied to that user too. NULL stands for root. */
bool account_is(const char *user);

/* As read_file() and list_directory_within(). Past the account's total, errno is EDQUOT. */
char *account_read_file(const char *path, int64_t limit);
json_t *account_list(const char *path, const char *globs);
const char *account_read_error(int error, int64_t limit);

/*
 * A new array of the *.conf files in some directories, sorted by file name. Of files with the same
 * name, the one in the last directory is kept. A directory that exists but cannot be listed comes
 * first, with a slash at its end.
 */
json_t *account_dropins(const json_t *directories);

/* The id of a name, or UNKNOWN. */
int64_t account_user_id(const char *name);
int64_t account_group_id(const char *name);

/* The name of an account, or its number if it has none. */
const char *account_name(int64_t uid);

/* A new {user, uid, gid, home, private_group, groups[]}; NULL for no such account. */
json_t *account_describe(const char *user);

/*
 * A new array of the accounts that linger or are logged in, since only those can run a unit.
 * Listing all accounts could query a directory server and automount every home.
 */
json_t *accounts_with_manager(const char *named);
