#include "src/output/suggest-text.h"

#include "lib/number.h"
#include "rules/suggest.h"
#include "src/output/output.h"
#include "src/output/report-text.h"

#define LANGUAGES_SHOWN 3
#define BEST_FEW 3

static const char *describe_languages(const json_t *languages)
{
	if (!languages)
		return "?";
	return json_array_size(languages) > LANGUAGES_SHOWN ?
		       text("%zu", json_array_size(languages)) :
		       j_join(languages, " ");
}

static const char *describe_place(const json_t *row)
{
	if (j_get(row, "device"))
		return text("%s%s", either(j_str(row, "device_name"), j_str(row, "device")),
			    j_get(row, "doubt") || !j_get(row, "image") ? " ?" : "");
	return j_get(row, "not_on_accelerator") && !j_get(row, "forecast") ? "CPU, may be slow" :
									     "CPU";
}

static const char *size_or_unknown(const json_t *row, const char *key)
{
	return j_get(row, key) ? format_size(j_int(row, key)) : "?";
}

static const char *times_real_time(double rtf)
{
	return text("%.*fx", rtf > 0.1 ? 1 : 0, 1 / rtf);
}

/* Returns the forecast for this host if there is one, and otherwise the project's own claim. */
static const char *describe_speed(const json_t *row)
{
	if (j_get(row, "forecast"))
		return text("about %s real time%s%s, forecast from %s",
			    times_real_time(j_real(row, "forecast.rtf")),
			    j_get(row, "forecast.typical_model") ? " for " : "",
			    either(j_str(row, "forecast.typical_model"), ""),
			    j_is(row, "forecast.source", "measured") ?
				    "a measurement of this host" :
				    "the driver's figure for the memory bandwidth");
	if (j_get(row, "claimed_speed"))
		return text("not measured here; the project claims %gx real time on %s",
			    j_real(row, "claimed_speed.times_realtime"),
			    j_show(row, "claimed_speed.on"));
	return NULL;
}

static void put_summary_table(FILE *f, const json_t *engines)
{
	json_auto_t *rows = json_array();
	bool any_forecast = false;

	J_FOREACH(row, engines)
		any_forecast |= j_get(row, "forecast") != NULL;
	J_FOREACH(row, engines) {
		const char *speed =
			j_get(row, "forecast") ? times_real_time(j_real(row, "forecast.rtf")) : "?";

		table_row(rows, j_show(row, "engine"), describe_place(row),
			  size_or_unknown(row, "need_bytes"),
			  size_or_unknown(row, "headroom_bytes"), j_show(row, "api"),
			  describe_languages(j_get(row, "languages")),
			  j_get(row, "cloning") ? j_true(row, "cloning") ? "yes" : "no" : "?",
			  any_forecast ? speed : NULL, NULL);
	}
	put_table(f,
		  text("ENGINE,DEVICE,NEEDS,FREE,API,LANGUAGES,CLONES%s",
		       any_forecast ? ",SPEED" : ""),
		  rows);
}

static void put_field(FILE *f, const char *label, const char *value, const struct request *request)
{
	if (value && *value)
		put_wrapped(f, fprintf(f, "  %-11s", label), output_width(request), value);
}

static void put_commands(FILE *f, const json_t *row)
{
	put_line(f, "  $ %s", j_show(row, "command"));
	put_line(f, "  $ %s", j_show(row, "start_command"));
}

static void put_details(FILE *f, const json_t *row, const struct request *request)
{
	fputc('\n', f);
	put_line(f, "%s: %s", j_show(row, "engine"), j_show(row, "summary"));
	put_field(f, "image", j_str(row, "image"), request);
	put_field(f, "languages", j_join(j_get(row, "languages"), " "), request);
	put_field(f, "license", j_str(row, "license"), request);
	if (j_get(row, "download_bytes"))
		put_field(f, "download",
			  text("%s for the model, besides the image",
			       size_or_unknown(row, "download_bytes")),
			  request);
	put_field(f, "speed", describe_speed(row), request);
	put_field(f, "why CPU", j_str(row, "not_on_accelerator"), request);
	put_field(f, "unknown", j_str(row, "doubt"), request);
	put_field(f, "you must", j_join(j_get(row, "setup"), "; "), request);
	put_commands(f, row);
}

/* Prints each problem of the host, such as a missing runtime, once for all the engines. */
static void put_host_faults(FILE *f, const json_t *engines, const struct request *request)
{
	json_auto_t *printed = json_array();

	J_FOREACH(row, engines)
		J_FOREACH(finding, j_get(row, "findings")) {
			const char *message = j_show(finding, "message");
			json_auto_t *concerned = json_array();

			if (j_has(printed, message))
				continue;
			j_add_str(printed, message);
			J_FOREACH(other, engines)
				if (j_find(j_get(other, "findings"), "message", message))
					j_add_str(concerned, j_show(other, "engine"));
			fputc('\n', f);
			put_line(f, "Fix this first, for %s:", j_join(concerned, ", "));
			finding_print(f, finding, request);
		}
}

void suggest_print(FILE *f, const json_t *document, const struct request *request)
{
	json_auto_t *usable = json_array(), *others = json_array(), *detailed = json_array();

	J_FOREACH(row, j_get(document, "engines"))
		json_array_append(j_true(row, "usable") ? usable : others, row);
	J_FOREACH(row, usable)
		if (request->verbose || j_get(row, "image") || J_INDEX(row) == 0)
			json_array_append(detailed, row);
	if (json_array_size(usable) > 0) {
		put_summary_table(f, usable);
		fputs("FREE and SPEED are for this host. The rest is what each project states, or an\n"
		      "estimate. A ? after a device means that the image may have no code for it.\n",
		      f);
	} else {
		fputs("No known engine is suitable.\n", f);
	}
	put_host_faults(f, detailed, request);
	J_FOREACH(row, detailed)
		put_details(f, row, request);
	fputs(json_array_size(others) > 0 ? "\nNot suitable:\n" : "", f);
	J_FOREACH(row, others)
		put_wrapped(f, fprintf(f, "  %-20s", text("%s ", j_show(row, "engine"))),
			    output_width(request), j_show(row, "reason"));
	if (json_array_size(usable) > 0)
		fputs(j_find(usable, "forecast.source", "measured") ?
			      "\nSpeeds are forecasts. install.sh --start measures the real one.\n" :
			      "\nNot checked: speed (add --measure).\n",
		      f);
	if (json_array_size(detailed) < json_array_size(usable))
		fputs("--verbose also shows the commands for engines whose image you must build.\n",
		      f);
}

void suggest_print_briefly(FILE *f, const json_t *engines, const struct request *request)
{
	json_auto_t *best = json_array(), *first = json_array();

	J_FOREACH(row, engines)
		if (suggestion_is_complete(row) && json_array_size(best) < BEST_FEW)
			json_array_append(best, row);
	if (json_array_size(best) == 0) {
		fputs("No engine with a published image suits this host; \"tts-preflight suggest\" says why.\n",
		      f);
		return;
	}
	json_array_append(first, json_array_get(best, 0));
	put_summary_table(f, best);
	put_host_faults(f, first, request);
	fputc('\n', f);
	put_line(f, "To deploy %s:", j_show(json_array_get(best, 0), "engine"));
	put_commands(f, json_array_get(best, 0));
	fputs("\"tts-preflight suggest\" has the commands for the others.\n", f);
}
