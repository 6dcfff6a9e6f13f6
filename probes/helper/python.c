/* Finds the Python that has the engine's packages, which is often in a venv and not in PATH. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/helper/helper.h"

#define NO_FRAMEWORK 3 /* Exit status of frameworks.py if it finds no framework. */
#define NOT_STARTED 127
#define VENVS "{.,/*,/*/*,/usr/src/*}/{.venv,venv,env,conda}/bin/python3"
#define OTHER_PLACES "{/venv,/.venv,/lsiopy,/opt/*}/bin/python3"

/* Runs the Python source words[0] in the given interpreter, and returns the wait status. */
static int run(const char *python, char **words)
{
	char *argv[] = { (char *)python, (char *)"-Bc", words[0], words[1],
			 words[2],	 words[3],	words[4], NULL };
	int status = 0;
	pid_t pid = fork();

	if (pid == 0) {
		dup2(fileno(out), STDOUT_FILENO);
		execvp(python, argv);
		_exit(NOT_STARTED);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		exit(EXIT_FAILURE);
	return status;
}

/*
 * Tries one interpreter and updates `outcome`. Returns true if the interpreter has a framework,
 * which ends the search.
 */
static bool try_interpreter(const char *python, char **words, const char **outcome)
{
	int status = run(python, words);

	if (WIFEXITED(status) && WEXITSTATUS(status) == NOT_STARTED)
		return false;
	if (WIFEXITED(status) && WEXITSTATUS(status) == NO_FRAMEWORK) {
		*outcome = "no-framework";
		return false;
	}
	*outcome = status == 0 ? "done" : "failed";
	return true;
}

const char *run_python(char **words)
{
	const char *outcome = "no-python";
	glob_t found = { 0 };

	fflush(out);
	if (try_interpreter("python3", words, &outcome) ||
	    try_interpreter("python", words, &outcome))
		return outcome;
	glob("{" VENVS "," OTHER_PLACES "}", GLOB_BRACE, NULL, &found);
	for (size_t i = 0;
	     i < found.gl_pathc && !try_interpreter(found.gl_pathv[i], words, &outcome); i++)
		continue;
	globfree(&found);
	return outcome;
}
