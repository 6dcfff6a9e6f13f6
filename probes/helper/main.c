/*
 * tts-preflight-vulkan: prints the Vulkan devices as one JSON object. With the arguments "measure
 * DEVICE BYTES", prints that device's speed instead.
 *
 * This is a separate program because drivers can hang and crash. It depends only on libc, so that
 * it also runs inside an engine's image. There its arguments are a list of these requests:
 *
 *   deadline N     exit after N seconds, even if the caller has died
 *   node PATH      try to open this device node
 *   program NAME   find this program and the libraries it links to
 *   option NAME    check whether the program's binary mentions this option
 *   preload NAME   load this library before the next one, as the engine would
 *   library NAME   try to load this library
 *   vulkan GLOBS   list the Vulkan devices, and the driver manifests that match GLOBS
 *   compute DEVICE BYTES   run the known-answer kernels, with a buffer of at most BYTES
 *   only DEVICE    hide all other Vulkan devices from ggml in later requests
 *   operation NAME OP PATTERN SECONDS   run ggml's test-backend-ops for the operation OP
 *   python SCRIPT BACKEND UUID ADDRESS MODULES   run the Python source SCRIPT with these arguments
 *
 * Each answer is a JSON object on a line of its own, so a hang loses only the later ones.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/helper/helper.h"
#include "probes/helper/vulkan.h"

#define EXIT_USAGE 2

static const char *preload;

/*
 * Calls `put` in a child process, because the image's libraries may crash. Returns the result of
 * `put`, or true after a crash.
 */
static bool answer_in_child(const char *group, const char *name, bool (*put)(const char *name))
{
	int status = 0;
	pid_t pid = fork();

	if (pid == 0) {
		begin_answer(group, name);

		bool result = put(name);
		end_answer();
		_exit(result ? 'y' : 'n');
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		exit(EXIT_FAILURE);
	if (WIFEXITED(status) && (WEXITSTATUS(status) == 'y' || WEXITSTATUS(status) == 'n'))
		return WEXITSTATUS(status) == 'y';

	begin_answer(group, name);
	fputs("{\"crash\":", out);
	put_text(WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited", SIZE_MAX);
	fputc('}', out);
	end_answer();
	return true;
}

static void ask_node(char **words)
{
	const char *path = words[0];
	int fd = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY), error = fd < 0 ? errno : 0;

	if (fd >= 0)
		close(fd);
	begin_answer("nodes", path);
	fprintf(out, "{\"errno\":%d}", error);
	end_answer();
}

static void ask_program(char **words)
{
	begin_answer("engine", "program");
	put_program(words[0]);
	end_answer();
}

static void ask_option(char **words)
{
	const char *name = words[0];

	begin_answer("options", name);
	put_option(name);
	end_answer();
}

static void ask_preload(char **words)
{
	preload = words[0];
}

static bool load_library(const char *name)
{
	if (preload)
		preload_library(preload);
	put_library(name);
	return true;
}

static void ask_library(char **words)
{
	const char *name = words[0];

	answer_in_child("libraries", name, load_library);
	preload = NULL;
}

static bool list_devices(const char *name)
{
	return put_vulkan();
}

static void list_manifests(const char *pattern)
{
	glob_t found;
	size_t n = glob(pattern, GLOB_BRACE, NULL, &found) == 0 ? found.gl_pathc : 0;

	begin_answer("vulkan", "manifests");
	fputc('[', out);
	for (size_t i = 0; i < n; i++) {
		fputs(i ? "," : "", out);
		put_text(found.gl_pathv[i], SIZE_MAX);
	}
	fputc(']', out);
	end_answer();
}

static void ask_vulkan(char **words)
{
	const char *manifests = words[0];
	static const char *const filters[] = { "VK_LOADER_DRIVERS_SELECT",
					       "VK_LOADER_DRIVERS_DISABLE", "VK_DRIVER_FILES",
					       "VK_ICD_FILENAMES" };
	bool filtered = false;

	list_manifests(manifests);
	setenv("VK_LOADER_DEBUG", "error", /* overwrite= */ true);
	if (answer_in_child("vulkan", "planned", list_devices))
		return;

	/*
	 * No GPU was found. Try again without the environment variables that filter drivers, to
	 * distinguish a hidden driver from a missing one.
	 */
	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		filtered |= getenv(filters[i]) != NULL;
		unsetenv(filters[i]);
	}
	unsetenv("VK_LOADER_DEBUG");
	if (filtered)
		answer_in_child("vulkan", "unfiltered", list_devices);
}

static void give_up(int signal)
{
	_exit(EXIT_FAILURE);
}

/*
 * Exits after the given number of seconds. SIGALRM needs a handler, because PID 1 of a container
 * ignores signals that have none.
 */
static void set_deadline(char **words)
{
	const char *seconds = words[0];

	signal(SIGALRM, give_up);
	alarm((unsigned)strtoul(seconds, NULL, 10));
}

static void ask_python(char **words)
{
	const char *outcome = run_python(words);

	begin_answer("python", "outcome");
	put_text(outcome, SIZE_MAX);
	end_answer();
}

/* Calls `work` in a child, because a driver may crash. Returns the child's wait status. */
static int run_in_child(int (*work)(char **words), char **words)
{
	int status = 0;
	pid_t pid = fork();

	if (pid == 0)
		_exit(work(words));
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		exit(EXIT_FAILURE);
	return status;
}

static int run_kernels(char **words)
{
	test_kernels(words[0], strtoull(words[1], NULL, 10));
	return EXIT_SUCCESS;
}

static void ask_compute(char **words)
{
	int status = run_in_child(run_kernels, words);

	begin_answer("compute", "ending");
	put_text(status == 0	     ? "done" :
		 WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) :
				       "it exited",
		 SIZE_MAX);
	end_answer();
}

static int find_index(char **words)
{
	return vulkan_index(words[0]);
}

/*
 * Restricts ggml to one Vulkan device. If the device is not found, the index is out of range, which
 * disables ggml's Vulkan backend, so that no other device is tested by mistake.
 */
static void show_only(char **words)
{
	int status = run_in_child(find_index, words);
	char index[16];

	snprintf(index, sizeof(index), "%d", WIFEXITED(status) ? WEXITSTATUS(status) : NO_DEVICE);
	setenv("GGML_VK_VISIBLE_DEVICES", index, /* overwrite= */ true);
}

static void ask_operation(char **words)
{
	begin_answer("operations", words[1]);
	put_operation(words, (unsigned)strtoul(words[3], NULL, 10));
	end_answer();
}

static const struct question {
	const char *word;
	int n_arguments;
	void (*ask)(char **arguments);
} questions[] = {
	{ "deadline", 1, set_deadline }, { "node", 1, ask_node },
	{ "program", 1, ask_program },	 { "option", 1, ask_option },
	{ "preload", 1, ask_preload },	 { "library", 1, ask_library },
	{ "vulkan", 1, ask_vulkan },	 { "compute", 2, ask_compute },
	{ "only", 1, show_only },	 { "operation", 4, ask_operation },
	{ "python", 5, ask_python },
};

static const struct question *question_named(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(questions); i++)
		if (strcmp(word, questions[i].word) == 0)
			return &questions[i];
	return NULL;
}

static bool ask_all(char **words, int n)
{
	for (int i = 0; i < n;) {
		const struct question *question = question_named(words[i++]);

		if (!question || question->n_arguments > n - i)
			return false;
		question->ask(words + i);
		i += question->n_arguments;
	}
	return true;
}

int main(int argc, char **argv)
{
	/* Redirect stdout to stderr, so that a driver's output cannot corrupt the JSON. */
	out = fdopen(dup(STDOUT_FILENO), "w");
	if (!out || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return EXIT_FAILURE;

	if (argc == 1) {
		put_vulkan();
		fputc('\n', out);
	} else if (argc == 4 && strcmp(argv[1], "measure") == 0) {
		put_measurement(argv[2], strtoull(argv[3], NULL, 10));
	} else if (!ask_all(argv + 1, argc - 1)) {
		fputs("This program is run by tts-preflight; see tts-preflight(1).\n", stderr);
		return EXIT_USAGE;
	}

	/* _exit() skips the drivers' destructors. The kernel cleans up faster and more reliably. */
	_exit(fclose(out) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}
