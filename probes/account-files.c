#include "probes/account-files.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/openat2.h>
#include <pwd.h>
#include <sys/syscall.h>

#include "lib/number.h"
#include "probes/proc/cgroup.h"

#define NOBODY 65534
#define LINKS_MAX 40 /* The kernel's limit on symlinks in one path. */

struct identity {
	uid_t uid;
	gid_t gid;
	gid_t *groups;
	int n_groups;
	char *name;
	int64_t budget; /* Bytes that may still be read as this account. */
	struct identity *next;
};

static struct identity *accounts, *current, caller;

static struct identity *identity_of(uid_t uid)
{
	for (struct identity *known = accounts; known; known = known->next)
		if (known->uid == uid)
			return known;

	const struct passwd *entry = getpwuid(uid);
	struct identity *account = must(malloc(sizeof(*account)));

	*account = (struct identity){
		.uid = uid,
		.gid = entry ? entry->pw_gid : NOBODY,
		.name = must(strdup(entry ? entry->pw_name : text("uid %u", uid))),
		.budget = ACCOUNT_READ_MAX,
		.next = accounts,
	};
	/* When the array is too small, getgrouplist() stores the required size in n_groups. */
	while (entry &&
	       getgrouplist(account->name, account->gid, account->groups, &account->n_groups) < 0)
		account->groups = must(
			reallocarray(account->groups, (size_t)account->n_groups, sizeof(gid_t)));
	return accounts = account;
}

static void remember_caller(void)
{
	int n = (int)max64(getgroups(0, NULL), 0);

	caller.gid = getegid();
	caller.groups = must(calloc((size_t)n + 1, sizeof(gid_t)));
	caller.n_groups = (int)max64(getgroups(n, caller.groups), 0);
}

static bool take_groups(const struct identity *identity)
{
	return setgroups((size_t)identity->n_groups, identity->groups) == 0 &&
	       setegid(identity->gid) == 0;
}

static bool may_enter(void)
{
	return !current && geteuid() == 0;
}

/*
 * Switches the effective ids to those of an account. The real user id stays 0, so the account can
 * neither signal nor trace this process.
 */
static bool enter(uid_t uid)
{
	if (uid == 0)
		return false;
	if (!caller.groups)
		remember_caller();
	current = identity_of(uid);
	/*
	 * A sandbox may forbid changing ids. In that case account_read_file() only reads files that
	 * the account owns.
	 */
	if (!take_groups(current) || seteuid(uid) < 0)
		take_groups(&caller);
	return true;
}

void account_leave(const bool *entered)
{
	int error = errno;

	if (!*entered)
		return;
	if (geteuid() != 0 && (seteuid(0) < 0 || !take_groups(&caller)))
		die("cannot switch back to root: %s", strerror(errno));
	current = NULL;
	errno = error;
}

bool account_enter(const char *user)
{
	const struct passwd *entry = user && may_enter() ? getpwnam(user) : NULL;

	return entry && enter(entry->pw_uid);
}

/*
 * Walks a path, following root's symlinks, and returns the owner of the first component that root
 * does not own, or 0 if there is none. `walked` is set to the path of that component.
 */
static uid_t first_owner(const char *path, char walked[PATH_MAX])
{
	_cleanup_free_ char *rest = must(strdup(absolute_path(path)));
	size_t length = 0;
	int links = 0;

	for (const char *s = rest + strspn(rest, "/"); *s; s += strspn(s, "/")) {
		int n = (int)strcspn(s, "/");
		int added = snprintf(walked + length, PATH_MAX - length, "/%.*s", n, s);
		struct stat st;

		s += n;
		if (length + (size_t)added >= PATH_MAX || lstat(walked, &st) < 0)
			return 0;
		if (st.st_uid != 0)
			return st.st_uid;
		if (!S_ISLNK(st.st_mode)) {
			length += (size_t)added;
			continue;
		}

		const char *target = read_link(walked);
		if (!target || ++links > LINKS_MAX)
			return 0;
		if (*target == '/')
			length = 0;
		s = text("%s%s", target, s);
	}
	return 0;
}

bool account_enter_owner(const char *path)
{
	char part[PATH_MAX];
	bool entered = may_enter() && enter(first_owner(path, part));
	struct stat st;

	/*
	 * Stay root if the owner cannot reach the file, as with an archive unpacked in /root. Such
	 * an owner has no control over the path.
	 */
	if (entered && lstat(part, &st) < 0 && errno == EACCES) {
		account_leave(&entered);
		return false;
	}
	return entered;
}

bool account_is_other(void)
{
	return current;
}

bool account_is(const char *user)
{
	const struct passwd *entry = getpwnam(either(user, "root"));

	return entry && entry->pw_uid == geteuid();
}

static bool may_read(int fd)
{
	struct stat st;

	return geteuid() == current->uid || (fstat(fd, &st) == 0 && st.st_uid == current->uid);
}

/*
 * Opens a file that root owns inside the current account's directory tree. "sudo tts-preflight
 * generate" leaves such files, readable only by root, in the caller's directories. The open fails
 * if a symlink or ".." could lead out of that tree.
 */
static int open_root_owned_file(const char *path)
{
	const struct open_how how = { .flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK,
				      .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS |
						 RESOLVE_NO_XDEV };
	char top[PATH_MAX];
	struct stat st;
	const char *below = first_owner(path, top) == current->uid ?
				    startswith(startswith(absolute_path(path), top), "/") :
				    NULL;
	int fd = -1;

	if (below && geteuid() == current->uid && seteuid(0) == 0) {
		_cleanup_close_ int directory =
			open(top, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

		if (directory >= 0 && fstat(directory, &st) == 0 && st.st_uid == current->uid)
			fd = (int)syscall(SYS_openat2, directory, below, &how, sizeof(how));
		if (seteuid(current->uid) < 0)
			die("cannot switch to user %s: %s", current->name, strerror(errno));
	}
	if (fd >= 0 && fstat(fd, &st) == 0 && S_ISREG(st.st_mode) && st.st_uid == 0 &&
	    st.st_nlink == 1)
		return fd;
	closep(&fd);
	errno = EACCES;
	return -1;
}

char *account_read_file(const char *path, int64_t limit)
{
	if (!current)
		return read_file(path, limit);

	_cleanup_close_ int fd = open_regular(path);
	int64_t allowed = min64(limit, current->budget);

	if (fd < 0 && errno == EACCES)
		fd = open_root_owned_file(path);
	if (fd < 0)
		return NULL;
	if (!may_read(fd)) {
		errno = EPERM;
		return NULL;
	}

	char *content = read_stream(fd, allowed);
	int error = errno;

	/* Bytes count against the account's budget even if the file is then rejected. */
	current->budget -= min64(max64(lseek(fd, 0, SEEK_CUR), 0), current->budget);
	errno = error == EFBIG && allowed < limit ? EDQUOT : error;
	return content;
}

json_t *account_list(const char *path, const char *globs)
{
	int64_t unlimited = INT64_MAX;

	return list_directory_within(path, globs, current ? &current->budget : &unlimited);
}

const char *account_read_error(int error, int64_t limit)
{
	if (current && error == EDQUOT)
		return text(
			"not read, because the files of user %s exceed the limit of %d MiB in all",
			current->name, (int)(ACCOUNT_READ_MAX / MIB));
	if (current && error == EACCES)
		return text("%s for %s", strerror(error), current->name);
	if (current && error == EPERM)
		return text(
			"not read, because switching to user %s needs CAP_SETUID and CAP_SETGID",
			current->name);
	return read_error(error, limit);
}

static int compare_file_names(const json_t *a, const json_t *b)
{
	return strcmp(path_name(json_string_value(a)), path_name(json_string_value(b)));
}

json_t *account_dropins(const json_t *directories)
{
	json_auto_t *by_name = json_object();
	json_t *paths = json_array(), *winner;
	const char *name;

	J_FOREACH_STR(directory, directories) {
		json_auto_t *found = account_list(directory, "*.conf");

		if (!found && errno != ENOENT && errno != ENOTDIR)
			j_add_str(paths, text("%s/", directory));
		J_FOREACH_STR(path, found)
			j_set_str(by_name, path_name(path), path);
	}
	json_object_foreach(by_name, name, winner)
		json_array_append(paths, winner);
	j_sort(paths, compare_file_names);
	return paths;
}

const char *account_name(int64_t uid)
{
	const struct passwd *account = getpwuid((uid_t)uid);

	return account ? text("%s", account->pw_name) : text("%lld", (long long)uid);
}

int64_t account_group_id(const char *name)
{
	const struct group *group = getgrnam(name);

	return group ? (int64_t)group->gr_gid : UNKNOWN;
}

int64_t account_user_id(const char *name)
{
	const struct passwd *account = getpwnam(name);

	return account ? (int64_t)account->pw_uid : UNKNOWN;
}

json_t *account_describe(const char *user)
{
	const struct passwd *account = user ? getpwnam(user) : NULL;

	if (!account)
		return NULL;

	json_t *described = json_object();
	_cleanup_free_ gid_t *groups = must(calloc(NGROUPS_MAX, sizeof(gid_t)));
	const struct group *primary = getgrgid(account->pw_gid);
	int n = NGROUPS_MAX;

	j_set_str(described, "user", account->pw_name);
	j_set_int(described, "uid", account->pw_uid);
	j_set_int(described, "gid", account->pw_gid);
	j_set_str(described, "home", account->pw_dir);
	j_set_bool(described, "private_group",
		   primary && streq(primary->gr_name, account->pw_name));
	n = getgrouplist(j_str(described, "user"), account->pw_gid, groups, &n);
	for (int i = 0; i < n; i++)
		json_array_append_new(j_array(described, "groups"), json_integer(groups[i]));
	return described;
}

json_t *accounts_with_manager(const char *named)
{
	json_auto_t *lingering = list_directory("/var/lib/systemd/linger", "*");
	json_auto_t *slices = list_directory(cgroup_directory("/user.slice"), "user-*.slice");
	json_t *names = json_array();

	J_FOREACH_STR(path, lingering)
		j_add_once(names, path_name(path));
	J_FOREACH_STR(path, slices) {
		int64_t uid = leading_number(startswith(path_name(path), "user-"));
		const struct passwd *account = uid > 0 ? getpwuid((uid_t)uid) : NULL;

		j_add_once(names, account ? account->pw_name : NULL);
	}
	j_add_once(names, named);
	return names;
}
