#include "lib/formats/gate.h"

#include <stddef.h>

#include "lib/formats/command-line.h"
#include "lib/formats/unit.h"
#include "lib/pool.h"

static const struct gate_option {
	const char *name;
	size_t offset;
} options[] = {
	{ "--engine", offsetof(struct gate, engine) },
	{ "--backend", offsetof(struct gate, backend) },
	{ "--device", offsetof(struct gate, device) },
	{ "--passes", offsetof(struct gate, passes) },
	{ "--access", offsetof(struct gate, access) },
	{ "--need", offsetof(struct gate, need) },
	{ "--unit", offsetof(struct gate, unit) },
	{ "--runtime", offsetof(struct gate, runtime) },
	{ "--user", offsetof(struct gate, user) },
};

static const char **value_of(const struct gate *gate, const struct gate_option *option)
{
	return (void *)((char *)gate + option->offset);
}

json_t *gate_command(const struct gate *gate)
{
	json_t *command = json_pack("[o ss]", j_string(gate->program), "check", "--gate");

	FOREACH_ROW(option, options)
		if (*value_of(gate, option)) {
			j_add_str(command, option->name);
			j_add_str(command, *value_of(gate, option));
		}
	j_add_str(command, gate->rootful ? "--rootful" : NULL);
	return command;
}

/*
 * True if the command is a gate. Other programs have a --gate option too, so the command must name
 * tts-preflight or, if the binary was renamed, start with "check --gate --engine".
 */
static bool is_gate(const json_t *command)
{
	if (!j_has(command, "--gate"))
		return false;
	J_FOREACH_STR(word, command)
		if (startswith(path_name(word + strspn(word, "-@:+!")), "tts-preflight"))
			return true;
	return streq(j_at(command, 1), "check") && streq(j_at(command, 2), "--gate") &&
	       streq(j_at(command, 3), "--engine");
}

struct gate *gate_parse(const json_t *command)
{
	if (!is_gate(command))
		return NULL;

	struct gate *gate = POOL_NEW(struct gate, .program = text("%s", j_at(command, 0)),
				     .rootful = j_has(command, "--rootful"));
	const struct command_line line = command_line_guess(command);

	FOREACH_ROW(option, options) {
		const struct argument *given = command_line_last(line, option->name);

		*value_of(gate, option) = given ? given->value : NULL;
	}
	return gate;
}

struct gate *gate_of_unit(const json_t *unit, const json_t **ret_entry)
{
	json_auto_t *entries = unit_all(unit, "Service", "ExecStartPre");
	struct gate *last = NULL;

	/* Drop-ins are parsed after the unit file, so the last gate is the newest. */
	J_FOREACH(entry, entries) {
		json_auto_t *words = unit_argv(entry), *command = json_array();

		J_FOREACH_STR(word, words)
			j_add_str(command, either(unit_expand(unit, NULL, word), word));

		struct gate *gate = gate_parse(command);
		if (gate && ret_entry)
			*ret_entry = entry;
		last = gate ?: last;
	}
	return last;
}
