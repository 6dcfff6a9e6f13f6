#include "lib/gate.h"

#include "lib/unit.h"

json_t *gate_words(const json_t *unit)
{
	json_auto_t *commands = unit_all(unit, "Service", "ExecStartPre");
	json_t *gate = NULL;

	J_FOREACH(command, commands) {
		json_auto_t *argv = unit_argv(command);

		if (streq(j_at(argv, 1), "check") && j_has(argv, "--gate")) {
			json_decref(gate);
			gate = json_incref(argv);
		}
	}
	return gate;
}

const char *argv_option(const json_t *argv, const char *option)
{
	const char *value = NULL;

	J_FOREACH_STR(word, argv)
		value = either(streq(word, option) ? j_at(argv, J_INDEX(word) + 1) :
						     startswith(word, text("%s=", option)),
			       value);
	return value;
}
