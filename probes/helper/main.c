/*
 * tts-preflight-vulkan: prints what the Vulkan loader offers, as one JSON object.
 * With "measure DEVICE BYTES", it prints that device's speed instead.
 *
 * It is a program of its own because drivers hang and crash, and it needs nothing but libc so
 * that it also runs inside an engine's image. There it is given questions:
 *
 *   deadline N     end after that many seconds, even if nobody is left to wait for it
 *   node PATH      does it open?
 *   program NAME   is it there, with the libraries that it is linked to?
 *   option NAME    does the text in that program mention this option?
 *   preload NAME   load this library before the next one, as the engine would
 *   library NAME   does it load?
 *   vulkan GLOBS   which devices are there, and which driver manifests are in these places?
 *   python SCRIPT BACKEND UUID ADDRESS   what does that script say? It must come last.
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

#define EXIT_USAGE 2

static const char *preload;

/* An answer is {"group":{"name":VALUE}}, which the reader merges into one tree. */
static void begin_answer(const char *group, const char *name)
{
	fprintf(out, "\n{\"%s\":{", group);
	put_text(name, SIZE_MAX);
	fputc(':', out);
}

static void end_answer(void)
{
	fputs("}}\n", out);
	fflush(out);
}

/*
 * Calls `put` in a child, because the image's libraries may crash. Returns its result, or true
 * after a crash.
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

static void ask_node(const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY), error = fd < 0 ? errno : 0;

	if (fd >= 0)
		close(fd);
	begin_answer("nodes", path);
	fprintf(out, "{\"errno\":%d}", error);
	end_answer();
}

static void ask_program(const char *name)
{
	begin_answer("engine", "program");
	put_program(name);
	end_answer();
}

static void ask_option(const char *name)
{
	begin_answer("options", name);
	put_option(name);
	end_answer();
}

static void ask_preload(const char *name)
{
	preload = name;
}

static bool load_library(const char *name)
{
	if (preload)
		preload_library(preload);
	put_library(name);
	return true;
}

static void ask_library(const char *name)
{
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

static void ask_vulkan(const char *manifests)
{
	static const char *const filters[] = { "VK_LOADER_DRIVERS_SELECT",
					       "VK_LOADER_DRIVERS_DISABLE", "VK_DRIVER_FILES",
					       "VK_ICD_FILENAMES" };
	bool filtered = false;

	list_manifests(manifests);
	setenv("VK_LOADER_DEBUG", "error", /* overwrite= */ true);
	if (answer_in_child("vulkan", "planned", list_devices))
		return;

	/*
	 * No GPU was found. Try again without the variables that filter drivers, to tell a hidden
	 * driver from a missing one.
	 */
	for (size_t i = 0; i < sizeof(filters) / sizeof(*filters); i++) {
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

/* The first process of a container ignores a signal for which it has no handler. */
static void set_deadline(const char *seconds)
{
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

static bool ask(const char *word, const char *argument)
{
	static const struct {
		const char *word;
		void (*ask)(const char *argument);
	} questions[] = {
		{ "node", ask_node },	      { "program", ask_program },
		{ "preload", ask_preload },   { "library", ask_library },
		{ "option", ask_option },     { "vulkan", ask_vulkan },
		{ "deadline", set_deadline },
	};

	for (size_t i = 0; argument && i < sizeof(questions) / sizeof(*questions); i++)
		if (strcmp(word, questions[i].word) == 0) {
			questions[i].ask(argument);
			return true;
		}
	return false;
}

static bool ask_all(char **words, int n)
{
	for (int i = 0; i < n; i += 2) {
		if (strcmp(words[i], "python") == 0 && n - i == 6) {
			ask_python(words + i + 1);
			break;
		}
		if (!ask(words[i], words[i + 1]))
			return false;
	}
	return true;
}

int main(int argc, char **argv)
{
	/* Whatever a driver prints must not land in the result. */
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
