/*
 * The guest's end of guest.py: runs shell scripts that arrive on standard input, one at a time.
 * Unlike a login it bypasses PAM, so running a script as a user does not start that user's manager.
 *
 * Request: "USER MILLISECONDS SCRIPT_BYTES INPUT_BYTES\n", the script, then its standard input.
 * Reply:   any number of "stdout BYTES\n" and "stderr BYTES\n", each followed by its data, then
 *          "exit STATUS\n" or "timeout 0\n". "ready 0\n" comes once, before everything else.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* The events that are polled for while a script runs. */
enum {
	EXPIRED,
	OUT,
	ERR,
	EXITED,
	EVENTS
};

static char *receive(size_t size)
{
	char *data = calloc(size + 1, 1);

	if (!data || fread(data, 1, size, stdin) != size)
		errx(1, "cannot read %zu bytes of a request", size);
	return data;
}

static int receive_file(size_t size)
{
	char *data = receive(size);
	int fd = memfd_create("stdin", MFD_CLOEXEC);

	if (fd < 0 || pwrite(fd, data, size, 0) != (ssize_t)size)
		err(1, "cannot store the input");
	free(data);
	return fd;
}

static _Noreturn void exec_as(const char *name, const char *script)
{
	const struct passwd *user = getpwnam(name);
	char runtime[32];

	if (!user)
		errx(127, "no user %s", name);
	/* The owner of a pipe decides who may reopen it as /dev/stderr. */
	if (fchown(STDOUT_FILENO, user->pw_uid, user->pw_gid) ||
	    fchown(STDERR_FILENO, user->pw_uid, user->pw_gid) || initgroups(name, user->pw_gid) ||
	    setgid(user->pw_gid) || setuid(user->pw_uid) || chdir(user->pw_dir))
		err(127, "cannot become %s", name);

	clearenv();
	setenv("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin", 1);
	setenv("LANG", "C.UTF-8", 1);
	setenv("HOME", user->pw_dir, 1);
	setenv("USER", name, 1);
	setenv("LOGNAME", name, 1);
	if (user->pw_uid) {
		snprintf(runtime, sizeof(runtime), "/run/user/%u", user->pw_uid);
		setenv("XDG_RUNTIME_DIR", runtime, 1);
	}
	execl("/bin/sh", "sh", "-ec", script, (char *)NULL);
	err(127, "/bin/sh");
}

static void relay(struct pollfd *stream, const char *name)
{
	static char data[65536];
	ssize_t size = read(stream->fd, data, sizeof(data));

	if (size <= 0) {
		stream->fd = -1;
		return;
	}
	printf("%s %zd\n", name, size);
	fwrite(data, 1, (size_t)size, stdout);
}

/*
 * Returns when the shell exits, not when its pipes close: a daemon that it started may keep them
 * open for ever.
 */
static void supervise(pid_t shell, int out, int error, long milliseconds)
{
	const struct itimerspec limit = {
		.it_value = { milliseconds / 1000, milliseconds % 1000 * 1000000 },
	};
	struct pollfd events[EVENTS] = {
		[EXPIRED] = { .fd = timerfd_create(CLOCK_MONOTONIC, 0), .events = POLLIN },
		[OUT] = { .fd = out, .events = POLLIN },
		[ERR] = { .fd = error, .events = POLLIN },
		[EXITED] = { .fd = (int)syscall(SYS_pidfd_open, shell, 0), .events = POLLIN },
	};
	int status;

	if (events[EXITED].fd < 0 || timerfd_settime(events[EXPIRED].fd, 0, &limit, NULL))
		err(1, "cannot watch the script");
	while (poll(events, EVENTS, -1) > 0 && !events[EXPIRED].revents) {
		if (events[OUT].revents)
			relay(&events[OUT], "stdout");
		else if (events[ERR].revents)
			relay(&events[ERR], "stderr");
		else
			break;
	}
	if (!events[EXITED].revents)
		kill(-shell, SIGKILL);
	waitpid(shell, &status, 0);
	if (!events[EXITED].revents)
		printf("timeout 0\n");
	else
		printf("exit %d\n", WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
	close(events[EXPIRED].fd);
	close(events[EXITED].fd);
}

static void run(const char *user, const char *script, int input, long milliseconds)
{
	int out[2], error[2];
	pid_t shell;

	if (pipe2(out, O_CLOEXEC) || pipe2(error, O_CLOEXEC))
		err(1, "pipe");
	shell = fork();
	if (shell < 0)
		err(1, "fork");
	if (!shell) {
		setsid();
		dup2(input, STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		dup2(error[1], STDERR_FILENO);
		exec_as(user, script);
	}
	close(out[1]);
	close(error[1]);
	supervise(shell, out[0], error[0], milliseconds);
	close(out[0]);
	close(error[0]);
}

int main(void)
{
	size_t script_size, input_size;
	long milliseconds;
	char user[33];

	printf("ready 0\n");
	while (!fflush(stdout) &&
	       scanf("%32s %ld %zu %zu%*c", user, &milliseconds, &script_size, &input_size) == 4) {
		char *script = receive(script_size);
		int input = receive_file(input_size);

		run(user, script, input, milliseconds);
		close(input);
		free(script);
	}
	return 0;
}
