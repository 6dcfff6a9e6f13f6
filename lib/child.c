#include "lib/child.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio_ext.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "lib/number.h"

#define ERROR_OUTPUT_KEPT (64 * KIB)
/* Longest delay of a yielding child, in seconds. The other children may hang. */
#define YIELD_MAX 0.1
/* Seconds to wait for a killed child. A process in uninterruptible sleep survives SIGKILL. */
#define REAP_GRACE 0.1

static const int fatal_signals[] = { SIGINT, SIGTERM, SIGHUP };
static struct child *children;
static volatile sig_atomic_t holding, held_signal;
static void (*deferred_cleanup)(void);

static void on_fatal_signal(int number)
{
	for (struct child *c = children; c; c = c->next)
		if (c->end == CHILD_RUNNING && !c->spec.uninterruptible)
			kill(-c->pid, SIGKILL);
	held_signal = number;
	if (!holding) {
		signal(number, SIG_DFL);
		raise(number);
	}
}

static void catch_signals(void (*handler)(int))
{
	FOREACH_ROW(number, fatal_signals)
		if (signal(*number, handler) == SIG_IGN)
			signal(*number, SIG_IGN);
}

void hold_signals(void)
{
	holding = true;
	catch_signals(on_fatal_signal);
}

bool signal_pending(void)
{
	return held_signal != 0;
}

void release_signals(void)
{
	holding = false;
	if (held_signal)
		raise(held_signal);
}

void finish_cleanup(void)
{
	void (*cleanup)(void) = deferred_cleanup;

	deferred_cleanup = NULL;
	if (cleanup) {
		cleanup();
		release_signals();
	}
}

void defer_cleanup(void (*cleanup)(void))
{
	hold_signals();
	/* A closed terminal or pipe must not end this process at its next progress line. */
	signal(SIGPIPE, SIG_IGN);
	deferred_cleanup = cleanup;
	atexit(finish_cleanup);
}

void signal_checkpoint(void)
{
	if (held_signal)
		finish_cleanup();
}

static _Noreturn void run_function(const struct child_spec *spec)
{
	/*
	 * Redirect stdout to stderr, so that a vendor library's output cannot corrupt the result.
	 */
	int result = dup(STDOUT_FILENO);

	dup2(STDERR_FILENO, STDOUT_FILENO);
	const char *json = json_dumps(spec->function(spec->argument), JSON_COMPACT);
	_exit(json && dprintf(result, "%s\n", json) >= 0 && close(result) == 0 ? EXIT_SUCCESS :
										 EXIT_FAILURE);
}

static bool switch_user(const json_t *account)
{
	size_t n = j_count(account, "groups");
	_cleanup_free_ gid_t *groups = must(calloc(n + 1, sizeof(gid_t)));
	_cleanup_close_ int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);

	J_FOREACH(gid, j_get(account, "groups"))
		groups[J_INDEX(gid)] = (gid_t)j_int(gid, "");
	/*
	 * Drop the controlling terminal, so that a program chosen by the account's configuration
	 * cannot inject input into root's shell.
	 */
	if (terminal >= 0 && ioctl(terminal, TIOCNOTTY) < 0)
		return false;
	return clearenv() == 0 && chdir("/") == 0 && setgroups(n, groups) == 0 &&
	       setgid((gid_t)j_int(account, "gid")) == 0 &&
	       setuid((uid_t)j_int(account, "uid")) == 0 &&
	       prctl(PR_SET_PDEATHSIG, SIGKILL) == 0; /* setuid() clears the parent-death signal. */
}

static _Noreturn void run_program(const struct child_spec *spec)
{
	size_t n = json_array_size(spec->argv);
	char **argv = must(calloc(n + 1, sizeof(char *)));
	const char *name;
	json_t *value;

	for (size_t i = 0; i < n; i++)
		argv[i] = (char *)j_at(spec->argv, i);
	if (spec->account && !switch_user(spec->account)) {
		dprintf(STDERR_FILENO, "cannot switch to uid %s: %m\n",
			j_show(spec->account, "uid"));
		_exit(127);
	}
	if (spec->directory && chdir(spec->directory) < 0) {
		dprintf(STDERR_FILENO, "cannot change to %s: %m\n", spec->directory);
		_exit(127);
	}
	json_object_foreach((json_t *)spec->env, name, value)
		if (json_is_string(value))
			setenv(name, json_string_value(value), /* overwrite= */ true);
		else
			unsetenv(name);
	execv(j_at(spec->argv, 0), argv);
	dprintf(STDERR_FILENO, "cannot run %s: %m\n", argv[0]);
	_exit(127);
}

static int open_input(const char *input)
{
	int fd = input ? memfd_create("input", MFD_CLOEXEC) :
			 open("/dev/null", O_RDONLY | O_CLOEXEC);

	if (input && (dprintf(fd, "%s", input) < 0 || lseek(fd, 0, SEEK_SET) < 0))
		_exit(127);
	return fd;
}

static _Noreturn void become_child(const struct child_spec *spec, int turn, int out, int err)
{
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	catch_signals(SIG_DFL);
	signal(SIGPIPE, SIG_DFL);
	__fpurge(stdout);
	deferred_cleanup = NULL;
	dup2(open_input(spec->input), STDIN_FILENO);
	dup2(spec->log_fd > 0 ? spec->log_fd : out, STDOUT_FILENO);
	dup2(spec->one_stream || spec->log_fd > 0 ? STDOUT_FILENO : err, STDERR_FILENO);
	close(out);
	if (spec->prepare)
		spec->prepare();
	if (spec->batch && sched_getscheduler(0) == SCHED_OTHER)
		sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	if (turn >= 0)
		eventfd_read(turn, &(eventfd_t){ 0 });
	if (spec->function)
		run_function(spec);
	run_program(spec);
}

static int stream_open(struct child_stream *s)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		die("cannot make a pipe: %s", strerror(errno));
	*s = (struct child_stream){ .fd = ends[0], .data = must(calloc(1, 1)) };
	fcntl(s->fd, F_SETFL, O_NONBLOCK);
	return ends[1];
}

static void stream_close(struct child_stream *s)
{
	closep(&s->fd);
	s->fd = -1;
}

/*
 * Reads one chunk, discarding it if more than `kept` bytes are already stored. Returns true if any
 * data was read.
 */
static bool stream_read(struct child_stream *s, size_t kept)
{
	char chunk[64 * 1024];
	ssize_t n = s->fd < 0 ? -1 : read(s->fd, chunk, sizeof(chunk));

	if (n == 0)
		stream_close(s);
	if (n <= 0)
		return false;
	if (s->size > kept) {
		s->dropped += (size_t)n;
		return true;
	}
	if (s->size + (size_t)n > s->capacity) {
		s->capacity =
			(size_t)min64(2 * ((int64_t)s->size + n), (int64_t)(kept + sizeof(chunk)));
		s->data = must(realloc(s->data, s->capacity + 1));
	}
	memcpy(s->data + s->size, chunk, (size_t)n);
	s->size += (size_t)n;
	s->data[s->size] = '\0';
	return true;
}

static bool must_yield(const struct child *child)
{
	cpu_set_t usable;
	int busy = 0;

	if (!child->spec.yields || now_seconds() > child->started + YIELD_MAX)
		return false;
	for (const struct child *c = children; c; c = c->next)
		busy += c->end == CHILD_RUNNING && c->turn < 0;
	return sched_getaffinity(0, sizeof(usable), &usable) == 0 && busy >= CPU_COUNT(&usable);
}

struct child *child_start(const struct child_spec *spec)
{
	struct child *c = must(calloc(1, sizeof(*c)));
	_cleanup_close_ int out = stream_open(&c->out);
	_cleanup_close_ int err = stream_open(&c->err);

	catch_signals(on_fatal_signal);
	signal(SIGCHLD, SIG_DFL); /* an inherited SIG_IGN would lose the exit status */
	c->spec = *spec;
	c->started = c->announced = now_seconds();
	c->turn = must_yield(c) ? eventfd(0, EFD_CLOEXEC) : -1;
	c->pid = fork();
	if (c->pid < 0)
		die("cannot start a process: %s", strerror(errno));
	if (c->pid == 0)
		become_child(spec, c->turn, out, err);
	setpgid(c->pid, c->pid);
	c->next = children;
	children = c;
	return c;
}

bool child_had_pid(int64_t pid)
{
	for (const struct child *c = children; c; c = c->next)
		if (c->pid == pid)
			return true;
	return false;
}

void child_extend(struct child *c, double timeout)
{
	c->spec.timeout = timeout;
	c->started = c->announced = now_seconds();
}

/* Lets a yielding child proceed. The time spent waiting does not count against its deadline. */
static void stop_yielding(struct child *c)
{
	eventfd_write(c->turn, 1);
	close(c->turn);
	c->turn = -1;
	child_extend(c, c->spec.timeout);
}

static bool has_answered(const struct child *c)
{
	return c->spec.done_when_closed && c->out.fd < 0 && c->out.size > 0 &&
	       c->out.data[c->out.size - 1] == '\n';
}

static void finish(struct child *c, enum child_end end, int code)
{
	/* The leader has not been reaped yet, so the group's id cannot have been reused. */
	kill(-c->pid, SIGKILL);
	c->end = end;
	c->code = code;
	for (double limit = now_seconds() + REAP_GRACE; now_seconds() < limit; usleep(1000))
		if (waitpid(c->pid, NULL, WNOHANG) != 0 || has_answered(c))
			break;
	stream_close(&c->out);
	stream_close(&c->err);
	if (end == CHILD_FLOODED) {
		free(c->out.data);
		c->out = (struct child_stream){ .fd = -1, .data = must(calloc(1, 1)) };
	}
}

/*
 * True if the running children together exceed the output limit and this child has printed the
 * most.
 */
static bool is_flooding(const struct child *child)
{
	size_t total = 0;

	for (const struct child *c = children; c; c = c->next)
		if (c->end == CHILD_RUNNING) {
			if (c->out.size > child->out.size)
				return false;
			total += c->out.size;
		}
	return total > CHILD_OUTPUT_MAX;
}

static void advance(struct child *c)
{
	siginfo_t info = { 0 };
	double now = now_seconds();

	waitid(P_PID, (id_t)c->pid, &info, WEXITED | WNOHANG | WNOWAIT);

	bool more = stream_read(&c->out, CHILD_OUTPUT_MAX);
	more |= stream_read(&c->err, ERROR_OUTPUT_KEPT);
	bool late = now > c->started + c->spec.timeout;

	if (is_flooding(c) || c->err.dropped > CHILD_OUTPUT_MAX)
		finish(c, CHILD_FLOODED, 0);
	else if (info.si_pid != 0 && (!more || late))
		finish(c, info.si_code == CLD_EXITED ? CHILD_EXITED : CHILD_CRASHED,
		       info.si_status);
	else if (has_answered(c))
		finish(c, CHILD_EXITED, 0);
	else if (late)
		finish(c, CHILD_TIMEOUT, 0);
	else if (c->spec.log_fd <= 0 && now > c->announced + (c->announced > c->started ? 15 : 1)) {
		notice("waiting for %s (%.0f of at most %g s)", c->spec.label, now - c->started,
		       c->spec.timeout);
		c->announced = now;
	}
}

static void advance_all(void)
{
	struct timespec timeout = { .tv_nsec = 20000000 };
	struct pollfd fds[128];
	nfds_t n = 0;

	for (struct child *c = children; c; c = c->next) {
		if (c->end != CHILD_RUNNING)
			continue;
		/* A child that has closed its pipes is about to exit, so poll again soon. */
		if (c->out.fd < 0 && c->err.fd < 0 && now_seconds() < c->started + 1)
			timeout.tv_nsec = 100000;
		if (n < ARRAY_SIZE(fds)) {
			fds[n++] = (struct pollfd){ .fd = c->out.fd, .events = POLLIN };
			fds[n++] = (struct pollfd){ .fd = c->err.fd, .events = POLLIN };
		}
	}
	ppoll(fds, n, &timeout, NULL);
	for (struct child *c = children; c; c = c->next)
		if (c->end == CHILD_RUNNING && c->turn < 0)
			advance(c);
	for (struct child *c = children; c; c = c->next)
		if (c->turn >= 0 && !must_yield(c))
			stop_yielding(c);
}

bool child_runs(struct child *c)
{
	if (c->end == CHILD_RUNNING)
		advance(c);
	return c->end == CHILD_RUNNING;
}

const char *child_wait(struct child *c)
{
	while (c->end == CHILD_RUNNING)
		advance_all();

	if (c->end == CHILD_TIMEOUT)
		return text("gave no answer in %g s", c->spec.timeout);
	if (c->end == CHILD_FLOODED)
		return text("printed more than the limit of %s", format_size(CHILD_OUTPUT_MAX));
	if (c->end == CHILD_CRASHED)
		return text("crashed (%s)", strsignal(c->code));
	if (c->code == 0)
		return NULL;

	const char *errors = strip(c->err.data), *newline = strrchr(errors, '\n');
	return text("exited with status %d%s%.300s", c->code, *errors ? ": " : "",
		    newline ? newline + 1 : errors);
}

json_t *child_json(struct child *c, const char **ret_problem)
{
	*ret_problem = child_wait(c);
	if (*ret_problem)
		return NULL;

	json_t *result = json_loads(c->out.data, 0, NULL);
	if (json_is_object(result))
		return result;
	json_decref(result);
	*ret_problem = "printed output that is not a JSON object";
	return NULL;
}
