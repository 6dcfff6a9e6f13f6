#include "lib/write.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>

#include "lib/child.h"
#include "lib/file.h"

const char *write_beside(const char *path, const char *content, mode_t mode)
{
	char *temporary = text("%s/.#%sXXXXXX", path_parent(path), path_name(path));
	_cleanup_close_ int fd = mkostemp(temporary, O_CLOEXEC);
	mode_t mask = umask(0);

	umask(mask);
	if (fd < 0)
		return NULL;
	if (dprintf(fd, "%s", content) < 0 || fchmod(fd, mode & ~mask) < 0 || fsync(fd) < 0) {
		int error = errno;

		unlink(temporary);
		errno = error;
		return NULL;
	}
	return temporary;
}

static int append(const char *path, const char *content)
{
	_cleanup_close_ int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

	if (fd < 0 || fcntl(fd, F_SETFL, O_APPEND) < 0)
		return -1;
	return dprintf(fd, "%s", content) < 0 ? -1 : 0;
}

static int replace(const char *path, const char *content, const struct stat *old)
{
	const char *temporary = write_beside(path, content, 0666);

	if (!temporary)
		return -1;
	if ((old && chmod(temporary, old->st_mode & 0777) < 0) || rename(temporary, path) < 0) {
		int error = errno;

		unlink(temporary);
		errno = error;
		return -1;
	}
	return 0;
}

int write_atomic(const char *path, const char *content)
{
	struct stat st;
	bool exists = stat(path, &st) == 0;

	/* Renaming would replace the node /dev/null, or the log that /dev/stdout leads to. */
	if (exists && (!S_ISREG(st.st_mode) || in_globs("/dev/std*,/dev/fd/*", path)))
		return append(path, content);

	hold_signals();
	int result = replace(either(real_path(path), path), content, exists ? &st : NULL);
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
