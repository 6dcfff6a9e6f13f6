#include "rules/plan/secrets.h"

#include "lib/quote.h"
#include "lib/secret.h"

void request_hide_variable(struct request *request, const char *name)
{
	request->private_env = request->private_env ?: pool_json(json_array());
	j_add_once(request->private_env, name);
}

const char *request_reference(const struct request *request, struct argument argument)
{
	const char *name;
	json_t *value;

	json_object_foreach(request->private_words, name, value)
		if (j_is(value, "", argument.value))
			return name;
	return NULL;
}

void request_hide_word(struct request *request, const char *name, const char *value)
{
	if (!*value || request_reference(request, (struct argument){ .value = value }))
		return;
	request->private_words = request->private_words ?: pool_json(json_object());
	for (int i = 1; !name || json_object_get(request->private_words, name); i++)
		name = text(SECRET_WORD_PREFIX "%d", i);
	j_set_str(request->private_words, name, value);
}

void request_find_secrets(struct request *request)
{
	json_auto_t *words = shell_split(either(request->exec, ""));
	const struct command_line line = command_line_guess(words);

	J_FOREACH_STR(variable, request->env) {
		char *value = text("%s", variable);
		const char *name = strsep(&value, "=");

		if (value &&
		    (j_has(request->private_env, name) || secret_is_evident(name, value))) {
			request_hide_variable(request, name);
			secret_register(name, value);
		}
	}
	J_FOREACH_STR(word, words) {
		const struct argument argument = *line.arguments.items[J_INDEX(word)];

		if (request_reference(request, argument) ||
		    secret_is_evident(argument.name, argument.value)) {
			request_hide_word(request, NULL, argument.value);
			secret_register(argument.name, argument.value);
		}
	}
}

const char *request_public_exec(const struct request *request)
{
	json_auto_t *words = shell_split(either(request->exec, "")), *shown = json_array();
	const struct command_line line = command_line_guess(words);

	J_FOREACH_STR(word, words) {
		const struct argument argument = *line.arguments.items[J_INDEX(word)];
		const char *name = request_reference(request, argument);

		j_add_str(shown, name ? text("%s${%s}", argument.prefix, name) : word);
	}
	return json_equal(words, shown) ? request->exec : shell_join(shown);
}
