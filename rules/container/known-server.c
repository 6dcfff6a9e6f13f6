#include "rules/container/known-server.h"

#include "lib/embedded.h"

/* The words after which a command line names a program or a Python module to run. */
#define STARTS_PROGRAM "-m,-c,--,&&,*;,*=*,exec,env,run,python*,bash,sh"

/*
 * Returns a pooled array of the words of the entry point and the command. They are split at spaces
 * too, because whisper.cpp's image takes its whole command line as one argument of "bash -c".
 */
static json_t *command_words(const struct container *container)
{
	return pool_json(j_split(container_command_text(container), " \t\n\"',[]"));
}

/* A word that names the program is only data unless it is run, as in "--backend ollama". */
static bool runs_program(const json_t *words, const char *globs)
{
	const char *previous = NULL;

	J_FOREACH_STR(word, words) {
		if ((!previous || in_globs(STARTS_PROGRAM, path_name(previous))) &&
		    (in_globs(globs, path_name(word)) || in_globs(globs, word)))
			return true;
		previous = word;
	}
	return false;
}

const json_t *known_server_find(const struct container *container)
{
	const json_t *words = command_words(container);

	J_FOREACH(server, j_get(embedded_json(SERVERS_TABLE), "servers"))
		if (in_globs(j_str(server, "images"), container->image.value) ||
		    runs_program(words, j_str(server, "programs")))
			return server;
	return NULL;
}

const char *known_server_option(const struct container *container, const char *options)
{
	const json_t *words = command_words(container);
	const char *value = NULL;

	J_FOREACH_STR(word, words) {
		size_t length = strcspn(word, "=");

		if (in_words(options, text("%.*s", (int)length, word)))
			value = word[length] ? word + length + 1 : j_at(words, J_INDEX(word) + 1);
	}
	return value;
}

const char *known_server_model(const struct container *container, const json_t *server)
{
	const char *name = j_str(server, "model.variable");
	const struct variable *variable = name ? container_variable(container, name) : NULL;
	const char *given = known_server_option(container, j_str(server, "model.options"));

	if (given)
		return contains(given, "$") ? NULL : given;
	if (variable && !streq(variable->value, ""))
		return variable->value;
	/* An env file that could not be read may name another model than the default. */
	FOREACH_ITEM(file, container->variable_files)
		if (name && !file->is_read)
			return NULL;
	return container->incomplete ? NULL : j_str(server, "model.default");
}

const char *known_server_backend(const struct container *container, const json_t *server)
{
	J_FOREACH_STR(word, j_get(server, "cpu_options") ? command_words(container) : NULL)
		if (in_words(j_str(server, "cpu_options"), word))
			return "cpu";

	const char *device = server ? known_server_option(container, "--device") : NULL;

	return startswith(device, "cuda") ? "cuda" : NULL;
}
