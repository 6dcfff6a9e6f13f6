#include "lib/formats/unit.h"

#include "tests/fuzz/fuzz.h"

static void split(const json_t *unit, const json_t *entry, const char *input)
{
	json_auto_t *account = json_pack("{ss si si ss}", "user", "tts", "uid", 1500, "gid", 1500,
					 "home", "/home/tts");

	for (enum unit_syntax syntax = UNIT_WHOLE; syntax <= UNIT_ARGS; syntax++) {
		json_auto_t *words = unit_split(entry, syntax);

		J_FOREACH(word, words) {
			assert(j_str(word, "value") && on_a_line(word, input));
			unit_expand(unit, syntax == UNIT_LIST ? NULL : account,
				    j_str(word, "value"));
		}
	}
	json_decref(unit_argv(entry));
	unit_comment(j_str(entry, "value"));
}

static void fuzz(char *input, size_t size)
{
	json_auto_t *unit = json_pack("{ss ss}", "name", "tts@a", "file", "/u/tts@a.container");

	unit_parse(unit, input, j_str(unit, "file"));
	J_FOREACH(fault, j_get(unit, "faults"))
		assert(j_str(fault, "message") && on_a_line(fault, input));
	J_FOREACH(entry, j_get(unit, "entries")) {
		assert(j_str(entry, "key") && j_str(entry, "value") && on_a_line(entry, input));
		split(unit, entry, input);
	}
	unit_value(unit, "Container", "Image");
	json_decref(unit_words(unit, "Container", "AddDevice", UNIT_LIST));
}
