/* Finds the Python that has the engine's packages, which is often in a venv and not in PATH. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/helper/helper.h"

#define NO_FRAMEWORK 3 /* As in frameworks.py. */
#define NOT_STARTED 127
#define VENVS "{.,/*,/*/*,/usr/src/*}/{.venv,venv,env,conda}/bin/python3"
#define OTHER_PLACES "{/venv,/.venv,/lsiopy,/opt/*}/bin/python3"

/* Returns its wait status. */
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

/* Returns whether the search is over. `outcome` becomes what there is to say if it is not. */
static bool try(const char *python, char **words, const char **outcome)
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
	if (try("python3", words, &outcome) || try("python", words, &outcome))
		return outcome;
	glob("{" VENVS "," OTHER_PLACES "}", GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && !try(found.gl_pathv[i], words, &outcome); i++)
		continue;
	globfree(&found);
	return outcome;
}
