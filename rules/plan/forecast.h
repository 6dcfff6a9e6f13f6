/*
 * Forecasts an engine's real-time factor: the time that a synthesis takes, divided by the length of
 * its audio. docs/forecast.md has the method and the source of its figures.
 */
#pragma once

#include "rules/plan/frame-work.h"

struct forecast {
	/* Where the device's speed comes from: "measured", "stated" or "driver". NULL if unknown.
	 */
	const char *source;
	double rtf, rtf_low, rtf_high;
	const char *limited_by; /* "bandwidth", "latency" or "compute". */
	const char *doubt;	/* Why the device may be faster than was measured, or NULL. */
	struct work work;
};

/* `device` is NULL for the CPU. `stated` is --bandwidth in bytes per second, or UNKNOWN. */
struct forecast forecast_of(const json_t *census, const json_t *device, const json_t *profile,
			    const char *backend, struct work work, int64_t stated);

/* Returns a new "forecast" object for a report, or JSON null if there is no forecast. */
json_t *forecast_json(const struct forecast *forecast);

/* Returns the factor with its range, such as "0.10 (0.06 to 0.15)". */
const char *forecast_text(const struct forecast *forecast);
