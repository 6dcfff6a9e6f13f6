/* tts-preflight census: prints the inventory of the host's GPUs, NPUs and runtimes. */
#include "probes/measure/measure.h"
#include "src/census-source.h"
#include "src/commands/commands.h"
#include "src/output/census-text.h"
#include "src/output/nfd.h"
#include "src/output/output.h"
#include "src/output/prometheus.h"
#include "src/output/redact.h"
#include "src/services/deployments.h"

static const struct printer printer = { census_print, census_prometheus, census_nfd };

static const struct option_row census_options[] = {
	OPTION_HEADING("Sharing"),
	{ "redact", OPTION_FLAG(redact), NULL, "JSON without names or UUIDs, for a bug report" },
	{},
};

static void output_redacted(const struct request *request, const json_t *census)
{
	json_auto_t *redacted = census_redact(census);
	struct request as_json = *request;

	as_json.format = either(request->format, "json");
	output_document(&as_json, &printer, redacted);
}

static int run_census(struct request *request)
{
	struct probe_options options = host_probe_options(request);
	bool cpu = request->measure && streq(request->device, "cpu");

	options.device = cpu ? NULL : options.device;
	options.docker = DOCKER_NEEDED;
	options.list_deployments = deployments_list;
	options.names = !streq(output_format(request), "json");

	json_auto_t *census = host_census(request, &options);
	if (options.device) {
		json_auto_t *matches = census_select(census, options.device);

		if (json_array_size(matches) != 1)
			die("--device %s must match exactly one of %s", options.device,
			    device_labels(json_array_size(matches) ? matches :
								     census_devices(census)));
	}
	if (request->measure)
		devices_measure(census, &options, cpu);

	const char *gap =
		streq(output_format(request), "nfd") ? nfd_gap(census, request->wake) : NULL;
	if (gap) {
		notice("nothing was written, because an incomplete census would remove node labels: %s",
		       gap);
		return EXIT_FAILURE;
	}
	if (request->redact)
		output_redacted(request, census);
	else
		output_document(request, &printer, census);
	return j_is(census, "validation.status", "failed") ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command census_command = {
	.name = "census",
	.summary = "List the GPUs and NPUs, their memory and the processes using them",
	.options = { host_options, inspection_options, census_options, output_options },
	.run = run_census,
	.common = "json measure verbose redact",
};
