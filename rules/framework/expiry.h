/* How long a row that says what an image's tag holds can be trusted. */
#pragma once

#include "lib/json.h"

/* The source and date of a row of "images" or "bases", or else of its profile's rows; or NULL. */
const char *row_origin(const json_t *row, const json_t *profile);

/* Why the row may no longer describe the image at the time of the census; or NULL. */
const char *row_expiry(const json_t *row, const json_t *profile, const char *image,
		       const json_t *census);
