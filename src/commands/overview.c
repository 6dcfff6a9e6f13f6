/* tts-preflight with no argument: the devices, the services, and what to do next. */
#include "lib/census/census.h"
#include "rules/suggest.h"
#include "src/commands/commands.h"
#include "src/commands/status.h"
#include "src/output/census-text.h"
#include "src/output/output.h"
#include "src/output/report.h"
#include "src/output/status-text.h"
#include "src/output/suggest-text.h"

static void overview_print(FILE *f, const json_t *report, const struct request *request)
{
	census_print_devices_briefly(f, j_get(report, "devices"));
	fputc('\n', f);
	status_print(f, report, request);
	if (j_get(report, "engines")) {
		fputc('\n', f);
		suggest_print_briefly(f, j_get(report, "engines"), request);
	}
}

static bool has_speech_service(const json_t *report)
{
	return j_find(j_get(report, "services"), "task", "tts");
}

static int run_overview(struct request *request)
{
	static const struct printer printer = { overview_print };
	json_auto_t *findings = json_array(), *report = report_make(NULL, findings);
	json_t *census = status_add_services(report, request, suggest_load_tables);

	report_conclude(request, report);
	j_set(report, "devices", census_devices(census));
	if (!has_speech_service(report))
		j_set(report, "engines", suggest_engines(request, census, true));
	output_document(request, &printer, report);
	return report_count(report, "fail") > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command overview_command = { .name = "overview", .run = run_overview };
