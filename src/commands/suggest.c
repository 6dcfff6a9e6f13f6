/* tts-preflight suggest */
#include "rules/suggest.h"

#include "lib/census/census.h"
#include "lib/pattern.h"
#include "probes/measure/measure.h"
#include "src/census-source.h"
#include "src/commands/commands.h"
#include "src/output/output.h"
#include "src/output/suggest-text.h"

static const struct option_row suggest_options[] = {
	OPTION_HEADING("The engines"),
	{ "language", OPTION_TEXT(language), "CODE", "only those that speak it, such as de" },
	{ "cloning", OPTION_FLAG(cloning), NULL, "only those that clone a voice from a recording" },
	{ "measure", OPTION_FLAG(measure), NULL,
	  "measure the CPU and GPUs, to forecast the speed" },
	{ "runtime", OPTION_CHOICE(runtime), "podman|docker",
	  "the runtime (default: the one installed, or Podman)" },
	{},
};

static int run_suggest(struct request *request)
{
	static const struct printer printer = { suggest_print };
	struct probe_options options = host_probe_options(request);

	if (request->language && !matches_pattern("[a-z]{2,3}", request->language))
		die("--language takes an ISO 639 code in lower case, such as de, and not \"%s\"",
		    request->language);
	options.names = true;
	options.while_waiting = suggest_load_tables;

	json_auto_t *census = host_census(request, &options);

	if (request->device && !census_named(census, request->device))
		die("--device %s must match one of %s", request->device,
		    device_labels(census_devices(census)));

	if (request->measure)
		devices_measure(census, &options, streq(request->backend, "cpu"));

	json_t *engines = suggest_engines(request, census, false);
	json_auto_t *document = json_pack("{si ss so sO}", "schema_version", SCHEMA_VERSION,
					  "tool_version", VERSION, "host",
					  j_string(j_str(census, "host.name")), "engines", engines);

	output_document(request, &printer, document);
	return j_true(json_array_get(engines, 0), "usable") ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command suggest_command = {
	.name = "suggest",
	.summary = "List the engines that this host can run, and how to deploy each",
	.options = { suggest_options, host_options, output_options },
	.run = run_suggest,
	.common = "language cloning measure census json",
};
