/* The real-time factor to expect. docs/forecast.md has the method, and where its figures come from.
 */
#pragma once

#include "rules/plan/frame-work.h"

struct forecast {
	const char *source; /* NULL when there is no forecast. */
	double rtf, rtf_low, rtf_high;
	const char *limited_by; /* "bandwidth", "latency" or "compute". */
	const char *doubt;	/* Why the device may be faster than was measured, or NULL. */
	struct work work;
};

/* `device` is NULL for the CPU. `stated` is --bandwidth in bytes a second, or UNKNOWN. */
struct forecast forecast_of(const json_t *census, const json_t *device, const json_t *profile,
			    const char *backend, struct work work, int64_t stated);

/* A new plan.forecast of the report; JSON null when there is none. */
json_t *forecast_json(const struct forecast *forecast);

const char *forecast_text(const struct forecast *forecast); /* "0.10 (0.06 to 0.15)" */
