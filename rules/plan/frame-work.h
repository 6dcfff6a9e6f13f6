/* What an engine has to do for one frame of speech, by its profile's "speed". */
#pragma once

#include "lib/json.h"

struct work {
	double frames_per_second; /* That real time takes; 0 when the work is unknown. */
	double bytes, weights, layer_passes;
	const char *typical; /* The model that was assumed, since none was given; or NULL. */
};

struct work work_of(const json_t *profile, const json_t *models);
