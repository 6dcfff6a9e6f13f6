/*
 * Usage: measure PROGRAM [ARG]...
 *
 * Runs PROGRAM with its output discarded, and prints its exit status, its wall and CPU seconds and
 * the peak resident bytes of its largest process. Python cannot do this itself, since a child's
 * peak starts at the size of its parent.
 */
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

static double seconds(struct timeval t)
{
	return (double)t.tv_sec + (double)t.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
	posix_spawn_file_actions_t actions;
	struct rusage usage;
	int status;
	pid_t pid;

	if (argc < 2)
		errx(EXIT_FAILURE, "which program?");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);

	double start = now();
	if (posix_spawnp(&pid, argv[1], &actions, NULL, argv + 1, environ) != 0 ||
	    wait4(pid, &status, 0, &usage) < 0)
		errx(EXIT_FAILURE, "cannot run %s", argv[1]);
	printf("%d %f %f %ld\n", WIFEXITED(status) ? WEXITSTATUS(status) : -1, now() - start,
	       seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss * 1024);
	return EXIT_SUCCESS;
}
