/* tts-preflight census */
#include "src/census-text.h"
#include "src/commands.h"
#include "src/host.h"
#include "src/output.h"

static int run_census(const json_t *args)
{
	static const struct printer printer = { .text = census_print };
	struct probe_options options = host_probe_options(args);

	options.names = streq(output_format(args), "text");

	json_auto_t *census = host_census(args, &options);
	if (options.device) {
		json_auto_t *matches = census_select(census, options.device);

		if (json_array_size(matches) != 1)
			die("--device %s must name one of %s", options.device,
			    device_labels(json_array_size(matches) ? matches :
								     census_devices(census)));
	}
	output_document(args, &printer, census);
	return j_is(census, "validation.status", "failed") ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command census_command = {
	.name = "census",
	.summary = "List the GPUs and NPUs, their memory and who holds them",
	.options = { host_options, inspection_options, output_options },
	.run = run_census,
};
