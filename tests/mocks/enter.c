/*
 * Usage: enter ROOT UID GID GROUPS DIRECTORY [SOURCE TARGET]... -- [NAME=VALUE]... PROGRAM [ARG]...
 *
 * Executes PROGRAM, chrooted in a constructed host. It does not fork, so that a test can signal
 * PROGRAM.
 */
#include <err.h>
#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#define EXIT_BROKEN 125
#define EXIT_PID_TAKEN 124
#define GROUPS_MAX 64

static void require(int result, const char *what)
{
	if (result < 0)
		err(EXIT_BROKEN, "%s", what);
}

static void become(const char *uid, const char *gid, char *list)
{
	gid_t groups[GROUPS_MAX];
	size_t n = 0;

	for (char *word; n < GROUPS_MAX && (word = strsep(&list, ",")) && *word;)
		groups[n++] = (gid_t)strtoul(word, NULL, 10);
	require(setgroups(n, groups), "setgroups");
	require(setgid((gid_t)strtoul(gid, NULL, 10)), "setgid");
	require(setuid((uid_t)strtoul(uid, NULL, 10)), "setuid");
}

int main(int argc, char **argv)
{
	char path[PATH_MAX], link[32];
	char **arg = argv + 6;

	if (argc < 8)
		errx(EXIT_BROKEN, "too few arguments");
	require(unshare(CLONE_NEWNS), "unshare");
	require(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), "mount");
	for (; strcmp(*arg, "--") != 0; arg += 2) {
		snprintf(path, sizeof(path), "%s%s", argv[1], arg[1]);
		require(mount(arg[0], path, NULL, MS_BIND | MS_REC, NULL), path);
	}
	require(chroot(argv[1]), "chroot");
	require(chdir(argv[5]), argv[5]);

	/* The leak checker finds its threads under /proc/PID. */
	snprintf(path, sizeof(path), "/.proc/%d", getpid());
	snprintf(link, sizeof(link), "/proc/%d", getpid());
	if (symlink(path, link) < 0)
		err(errno == EEXIST ? EXIT_PID_TAKEN : EXIT_BROKEN, "%s", link);

	become(argv[2], argv[3], argv[4]);
	clearenv();
	for (arg++; **arg != '/'; arg++)
		putenv(*arg);
	execv(*arg, arg);
	err(EXIT_BROKEN, "%s", *arg);
}
