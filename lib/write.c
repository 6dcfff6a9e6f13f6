#include "lib/write.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/limits.h>
#include <sys/file.h>
#include <sys/xattr.h>

#include "lib/child.h"
#include "lib/file.h"

#define DRAFT_SUFFIX "XXXXXX"
#define ACL_ATTRIBUTE "system.posix_acl_access"
#define LINKS_MAX 40

/* Follows symlinks. Unlike realpath(), this also follows a link whose target does not exist. */
static const char *follow_links(const char *path)
{
	for (int i = 0; i < LINKS_MAX; i++) {
		const char *target = read_link(path);

		if (!target)
			break;
		path = target[0] == '/' ? target : text("%s/%s", path_parent(path), target);
	}
	return path;
}

void remove_abandoned_drafts(const char *path)
{
	_cleanup_closedir_ DIR *dir = opendir(path_parent(path));
	const char *prefix = text(".#%s", path_name(path));

	for (struct dirent *entry; dir && (entry = readdir(dir));) {
		const char *suffix = startswith(entry->d_name, prefix);

		if (!made_of(suffix, "") || strlen(suffix) != strlen(DRAFT_SUFFIX))
			continue;

		const char *draft = text("%s/%s", path_parent(path), entry->d_name);
		_cleanup_close_ int fd = read_link(draft) ? -1 : open_regular(draft);
		if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
			unlink(draft);
	}
}

/*
 * Creates the draft's temporary file and locks it, so that other writers do not remove it as
 * abandoned. Retries if another writer removed the file before the lock was taken.
 */
static int create_locked(struct draft *draft)
{
	for (;;) {
		char *name = text("%s/.#%s" DRAFT_SUFFIX, path_parent(draft->target),
				  path_name(draft->target));

		draft->temporary = name;
		draft->fd = mkostemp(name, O_CLOEXEC);
		if (draft->fd < 0)
			return -1;
		flock(draft->fd, LOCK_EX);
		if (path_exists(name))
			return 0;
		close(draft->fd);
	}
}

static int set_permissions(const struct draft *draft, mode_t mode)
{
	mode_t mask = umask(0);
	char acl[XATTR_SIZE_MAX];
	struct stat old;

	umask(mask);
	bool private = !(mode & (S_IRWXG | S_IRWXO));

	mode &= ~mask;
	if (lstat(draft->target, &old) < 0)
		return fchmod(draft->fd, mode);

	/* Only root can change the owner. Other users can keep the group if they belong to it. */
	if (fchown(draft->fd, old.st_uid, old.st_gid) < 0 &&
	    fchown(draft->fd, (uid_t)-1, old.st_gid) < 0 && errno == EDQUOT)
		return -1;

	if (private)
		return fchmod(draft->fd, mode);

	ssize_t size = lgetxattr(draft->target, ACL_ATTRIBUTE, acl, sizeof(acl));
	if (size > 0 && fsetxattr(draft->fd, ACL_ATTRIBUTE, acl, (size_t)size, 0) < 0)
		return -1;
	/* A script must be executable even if the file that it replaces was not. */
	return fchmod(draft->fd, (old.st_mode & 0777) | (mode & S_IXUSR));
}

int draft_write(struct draft *draft, const char *path, const char *content, mode_t mode)
{
	struct stat st;
	bool exists = stat(path, &st) == 0;

	/* Fail if stat() hit a symlink loop or a link that the kernel refuses to follow. */
	if (!exists && errno != ENOENT)
		return -1;
	if (exists && !S_ISREG(st.st_mode)) {
		errno = S_ISDIR(st.st_mode) ? EISDIR : EBADFD;
		return -1;
	}
	draft->target = follow_links(path);
	remove_abandoned_drafts(draft->target);
	if (create_locked(draft) < 0)
		return -1;
	if (dprintf(draft->fd, "%s", content) < 0 || set_permissions(draft, mode) < 0 ||
	    fsync(draft->fd) < 0) {
		draft_discard(draft);
		return -1;
	}
	return 0;
}

int draft_commit(struct draft *draft)
{
	if (rename(draft->temporary, draft->target) < 0) {
		draft_discard(draft);
		return -1;
	}
	close(draft->fd);
	return 0;
}

void draft_discard(struct draft *draft)
{
	int error = errno;

	unlink(draft->temporary);
	close(draft->fd);
	errno = error;
}

static int append(const char *path, const char *content)
{
	_cleanup_close_ int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

	if (fd < 0 || fcntl(fd, F_SETFL, O_APPEND) < 0)
		return -1;
	return dprintf(fd, "%s", content) < 0 ? -1 : 0;
}

int write_atomic(const char *path, const char *content)
{
	struct draft draft;
	struct stat st;

	/* Renaming would replace a device node such as /dev/null, or the log behind /dev/stdout. */
	if (stat(path, &st) == 0 && (!S_ISREG(st.st_mode) || in_globs("/dev/std*,/dev/fd/*", path)))
		return append(path, content);

	hold_signals();
	int result = draft_write(&draft, path, content, 0666) < 0 ? -1 : draft_commit(&draft);
	release_signals();
	return result;
}

const char *scratch_create(void)
{
	return mkdtemp(text("%s/tts-preflight.XXXXXX", either(getenv("TMPDIR"), "/tmp")));
}

static int remove_entry(const char *path, const struct stat *st, int type, struct FTW *position)
{
	remove(path);
	return 0;
}

void scratch_remove(const char *path)
{
	nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
