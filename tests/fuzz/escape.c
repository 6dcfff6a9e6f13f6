/* Checks that escaped text reads back unchanged. The input is words, separated by NULs. */
#include "lib/formats/unit.h"
#include "lib/quote.h"
#include "tests/fuzz/fuzz.h"

static void through_shell(const json_t *words)
{
	json_auto_t *read = shell_split(shell_join(words));

	assert(json_equal(read, words));
}

/* Quadlet splits the line, and systemd then expands each word. */
static void through_unit(const char *key, const char *value, enum unit_syntax syntax,
			 const json_t *words)
{
	json_auto_t *unit = json_pack("{ss}", "name", "tts");

	unit_parse(unit, text("[Container]\n%s=%s\nImage=last\n", key, value), "tts.container");
	assert(j_count(unit, "entries") == 2 && j_count(unit, "faults") == 0);

	json_auto_t *read = unit_words(unit, "Container", key, syntax);
	assert(json_array_size(read) == json_array_size(words));
	J_FOREACH(word, read)
		assert(streq(unit_expand(unit, NULL, j_str(word, "value")),
			     j_at(words, J_INDEX(word))));
}

static void through_command_line(const json_t *words)
{
	json_auto_t *allowed = json_array();
	json_auto_t *quoted = json_array();

	J_FOREACH_STR(word, words)
		if (is_printable(word) && !unit_word_fault(word)) {
			j_add_str(allowed, word);
			j_add_str(quoted, unit_quote(word));
		}
	through_unit("Exec", j_join(quoted, " "), UNIT_ARGS, allowed);
}

static void through_volume(const char *name)
{
	const char *volume = text("/%s:/models:ro", name);
	json_auto_t *words = json_pack("[s]", volume);

	if (is_printable(name))
		through_unit("Volume", unit_literal(volume), UNIT_WHOLE, words);
}

static void fuzz(char *input, size_t size)
{
	json_auto_t *words = json_array();

	for (const char *word = input; word <= input + size; word += strlen(word) + 1) {
		assert(is_printable(printable(word)));
		assert(!is_printable(word) || streq(printable(word), word));
		j_add_str(words, word);
	}
	through_shell(words);
	through_command_line(words);
	through_volume(j_at(words, 0));
}
