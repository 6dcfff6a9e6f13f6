#include "lib/formats/shell/builtins.h"

#include "lib/pool.h"

static const char *word_at(const json_t *words, size_t index)
{
	return j_str(json_array_get(words, index), "value");
}

json_t *shell_literal_words(const json_t *words, size_t first)
{
	json_t *literals = pool_json(json_array());

	J_FOREACH(word, words) {
		if (J_INDEX(word) < first)
			continue;
		if (j_true(word, "open") || j_get(word, "redirection") ||
		    strpbrk(j_str(word, "value"), "*?[{$~\\"))
			return NULL;
		json_array_append(literals, word);
	}
	return literals;
}

const char *shell_echo_output(const json_t *echo, const json_t *filter)
{
	const char *from = word_at(filter, 1), *to = word_at(filter, 2);
	json_auto_t *values = json_array();

	if (!shell_literal_words(echo, 1) || startswith(word_at(echo, 1), "-"))
		return NULL;
	J_FOREACH(word, shell_literal_words(echo, 1))
		j_add_str(values, j_str(word, "value"));

	char *output = text("%s", j_join(values, " "));
	if (json_array_size(filter) == 0)
		return output;
	if (json_array_size(filter) != 3 || !streq(word_at(filter, 0), "tr") ||
	    !shell_literal_words(filter, 1) || strlen(from) != 1 || strlen(to) != 1)
		return NULL;
	for (char *c = output; *c; c++)
		if (*c == *from)
			*c = *to;
	return output;
}

json_t *shell_parameters_after(json_t *before, const json_t *words, enum truth runs)
{
	const char *program = word_at(words, 0);

	if (runs == TRUTH_NO || !in_words("set shift eval source . function", program))
		return before;
	if (runs == TRUTH_YES && streq(program, "set") && streq(word_at(words, 1), "--"))
		return shell_literal_words(words, 2);
	return NULL;
}
