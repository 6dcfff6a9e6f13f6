/* Runs ggml's test-backend-ops, which compares a backend's kernels with those of the CPU. */
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/helper/helper.h"

#define OUTPUT_MAX (128L * 1024)
#define NOT_STARTED 127

/*
 * Returns the path of test-backend-ops, or NULL. CMake puts it next to the engine's program, or in
 * bin/ or ggml/bin/ of the build directory.
 */
static const char *find_test_program(void)
{
	static const char *const folders[] = { "", "/bin", "/ggml/bin" };
	static char path[PATH_MAX];
	char engine[PATH_MAX];

	if (!found_program())
		return NULL;
	snprintf(engine, sizeof(engine), "%s", found_program());

	const char *directory = dirname(engine);

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (snprintf(path, sizeof(path), "%s%s/test-backend-ops", directory, folders[i]) <
			    PATH_MAX &&
		    access(path, X_OK) == 0)
			return path;
	return NULL;
}

static _Noreturn void run_test_program(const char *path, char **words, unsigned seconds, int fd)
{
	dup2(fd, STDOUT_FILENO);
	dup2(fd, STDERR_FILENO);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* On a failed assertion, ggml would otherwise start a debugger. */
	setenv("GGML_NO_BACKTRACE", "1", /* overwrite= */ true);
	/* The alarm survives the exec, and SIGALRM then kills the program. */
	alarm(seconds);
	execl(path, path, "test", "-b", words[0], "-o", words[1], "-p", words[2], (char *)NULL);
	perror(path);
	_exit(NOT_STARTED);
}

void put_operation(char **words, unsigned seconds)
{
	static char output[OUTPUT_MAX];
	const char *path = find_test_program();
	int status = 0;

	if (!path) {
		fputs("null", out);
		return;
	}

	int fd = memfd_create("test-backend-ops", MFD_CLOEXEC);
	pid_t pid = fd < 0 ? -1 : fork();

	if (pid == 0)
		run_test_program(path, words, seconds, fd);
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		exit(EXIT_FAILURE);

	off_t size = lseek(fd, 0, SEEK_END);
	ssize_t kept = pread(fd, output, OUTPUT_MAX, size > OUTPUT_MAX ? size - OUTPUT_MAX : 0);

	close(fd);
	fprintf(out, "{\"timed_out\":%s",
		WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM ? "true" : "false");
	put_string("path", path, SIZE_MAX);
	put_string("printed", output, kept > 0 ? (size_t)kept : 0);
	put_size("status", WIFEXITED(status), (uint64_t)WEXITSTATUS(status));
	put_string("signal", WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : NULL, SIZE_MAX);
	fputc('}', out);
}
