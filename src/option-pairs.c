#include "src/option-pairs.h"

static const struct pair {
	const char *options;
	const char *needs;    /* Each of `options` requires this option. */
	const char *excludes; /* Each of `options` conflicts with each of these. */
	const char *commands; /* The commands that the row applies to, or NULL for all. */
} pairs[] = {
	{ "user", .excludes = "rootful" },
	{ "census", .excludes = "validate measure lock skip xrt-prefix" },
	{ "census", .excludes = "unit", .commands = "verify" },
	{ "validate-timeout force", .needs = "validate", .commands = "check census" },
	{ "census device engine tail", .needs = "log", .commands = "status" },
	{ "tail", .excludes = "census device engine format json" },
	{ "gate", .excludes = "strict measure" },
	{ "probe-image remote", .excludes = "gate census" },
	{ "remote", .excludes = "no-container" },
	{ "python", .excludes = "gate census probe-image image network" },
	{ "image network", .excludes = "no-container" },
	{ "container", .excludes = "census unit pid" },
	{ "audio",
	  .excludes =
		  "url unit container pid companion passive reference neighbor voice speech-model runs keep-audio max-rtf measure" },
	{ "output-dir diff", .excludes = "print" },
	{ "publish", .excludes = "port listen no-container" },
	{ "service", .needs = "from", .commands = "check generate" },
	{ "transcriber-model transcriber-language transcriber-key-file max-wer",
	  .needs = "transcriber" },
	{ "neighbor-model neighbor-runs neighbor-key-file max-slowdown", .needs = "neighbor" },
	{ "reference-key-file", .needs = "reference" },
};

static void check_option(const struct pair *pair, const char *name, const json_t *given)
{
	json_auto_t *excluded = j_split(pair->excludes, " ");

	if (pair->needs && !json_object_get(given, pair->needs))
		die("--%s needs --%s", name, pair->needs);
	J_FOREACH_STR(other, excluded)
		if (json_object_get(given, other))
			die("--%s and --%s cannot be used together", name, other);
}

void option_pairs_check(const char *command, const json_t *given)
{
	FOREACH_ROW(pair, pairs) {
		json_auto_t *names = j_split(pair->options, " ");

		if (pair->commands && !in_words(pair->commands, command))
			continue;
		J_FOREACH_STR(name, names)
			if (json_object_get(given, name))
				check_option(pair, name, given);
	}
}
