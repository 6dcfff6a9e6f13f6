/* Finds the engine's program, and checks whether a library would load in the engine's process. */
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/usage.h"
#include "probes/helper/helper.h"

#define LINKED_MAX 512
#define NAME_LENGTH 255

static char program[PATH_MAX]; /* empty when it was not found */
static struct {
	char *name, *path; /* The path is NULL if the dynamic linker did not find it. */
} linked[LINKED_MAX];
static size_t n_linked;

static bool take_program(const char *path)
{
	return access(path, X_OK) == 0 && realpath(path, program);
}

static bool find_program(const char *name)
{
	char path[PATH_MAX];

	if (strchr(name, '/'))
		return take_program(name);
	for (const char *dir = getenv("PATH"); dir && *dir; dir += *dir == ':') {
		int n = (int)strcspn(dir, ":");

		if (snprintf(path, sizeof(path), "%.*s/%s", n, dir, name) < PATH_MAX &&
		    take_program(path))
			return true;
		dir += n;
	}
	return false;
}

/*
 * Parses a line of ldd output: "\tlibggml.so.0 => /app/libggml.so.0 (0x7f3a1c000000)", or "... =>
 * not found".
 */
static void note_linked(char *line)
{
	char *arrow = strstr(line, " => "), *address = strstr(line, " (0x");

	if (line[0] != '\t' || !arrow || n_linked == LINKED_MAX)
		return;
	linked[n_linked].name = strndup(line + 1, (size_t)(arrow - line - 1));
	if (address && address > arrow + 4)
		linked[n_linked].path = strndup(arrow + 4, (size_t)(address - arrow - 4));
	n_linked += linked[n_linked].name != NULL;
}

/*
 * True if the program is dynamically linked. Given a static program, the dynamic linker might run
 * it instead of listing its libraries.
 */
static bool is_dynamic(const char *linker)
{
	int status;
	pid_t pid = fork();

	if (pid == 0) {
		execl(linker, linker, "--verify", program, (char *)NULL);
		_exit(EXIT_FAILURE);
	}
	return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

/* Does what ldd does, since an image may lack ldd. None of the program's code runs. */
static _Noreturn void trace_program(int fd)
{
	void *base = (void *)getauxval(AT_BASE); /* NOLINT(performance-no-int-to-ptr) */
	Dl_info linker;

	dup2(fd, STDOUT_FILENO);
	dup2(fd, STDERR_FILENO);
	if (dladdr(base, &linker) && is_dynamic(linker.dli_fname)) {
		setenv("LD_TRACE_LOADED_OBJECTS", "1", /* overwrite= */ true);
		execl(linker.dli_fname, linker.dli_fname, program, (char *)NULL);
	}
	_exit(EXIT_FAILURE);
}

static void read_linked(void)
{
	char line[2 * PATH_MAX];
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return;

	pid_t pid = fork();
	if (pid == 0)
		trace_program(ends[1]);
	close(ends[1]);

	FILE *listing = fdopen(ends[0], "r");
	while (listing && fgets(line, sizeof(line), listing))
		note_linked(line);
	if (listing)
		fclose(listing);
	waitpid(pid, NULL, 0);
}

void put_program(const char *name)
{
	const char *separator = "";

	if (find_program(name))
		read_linked();
	else
		program[0] = '\0';
	fputs("{\"missing\":[", out);
	for (size_t i = 0; i < n_linked; i++)
		if (!linked[i].path) {
			fputs(separator, out);
			put_text(linked[i].name, SIZE_MAX);
			separator = ",";
		}
	fputc(']', out);
	put_string("name", name, SIZE_MAX);
	put_string("path", *program ? program : NULL, SIZE_MAX);
	fputc('}', out);
}

const char *found_program(void)
{
	return *program ? program : NULL;
}

void put_option(const char *name)
{
	int fd = open(program, O_RDONLY | O_CLOEXEC), found = file_mentions_option(fd, name);

	fputs(found < 0 ? "null" : found ? "true" : "false", out);
	if (fd >= 0)
		close(fd);
}

static const char *find_in(const char *directory, const char *name)
{
	char pattern[PATH_MAX + NAME_LENGTH + 3];
	glob_t found;

	snprintf(pattern, sizeof(pattern), "%s/%.*s*", directory, NAME_LENGTH, name);
	return glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathv[0] : NULL;
}

/*
 * Returns the path of a library whose file name starts with `name`, or NULL. Searches the linked
 * libraries, then the places where ggml looks for backends: the program's directory and ".".
 */
static const char *find_library(const char *name)
{
	char copy[PATH_MAX];

	for (size_t i = 0; i < n_linked; i++)
		if (linked[i].path && strncmp(linked[i].name, name, strlen(name)) == 0)
			return linked[i].path;

	const char *beside = find_in(dirname(memcpy(copy, program, sizeof(copy))), name);
	return beside ? beside : find_in(".", name);
}

void preload_library(const char *name)
{
	const char *path = find_library(name);

	if (path)
		dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
}

/*
 * If the library is eSpeak NG, initializes it. Returns an error message or NULL. Initialization
 * fails if the library was copied into the image without its data directory.
 */
static const char *start_espeak(void *library)
{
	static char message[512];
	void (*set_path)(const char *) = dlsym(library, "espeak_ng_InitializePath");
	int (*initialize)(void **) = dlsym(library, "espeak_ng_Initialize");
	void (*explain)(int, char *, size_t) = dlsym(library, "espeak_ng_GetStatusCodeMessage");
	void *context = NULL;

	if (!set_path || !initialize || !explain)
		return NULL;
	set_path(NULL);

	int status = initialize(&context);
	if (status == 0)
		return NULL;

	char *end = stpcpy(message, "espeak-ng-data: ");
	explain(status, end, sizeof(message) - (size_t)(end - message));
	return message;
}

void put_library(const char *name)
{
	const char *path = find_library(name);
	void *library = dlopen(path ? path : name, RTLD_NOW);
	const char *error = library ? start_espeak(library) : dlerror();
	size_t n = strlen(name);

	/* dlerror() starts with the bare name of the library only when no such file was found. */
	bool absent = !library && !path && strncmp(error, name, n) == 0 && error[n] == ':';

	fprintf(out, "{\"found\":%s", absent ? "false" : "true");
	put_string("path", path, SIZE_MAX);
	put_string("error", error, SIZE_MAX);
	fputc('}', out);
}
