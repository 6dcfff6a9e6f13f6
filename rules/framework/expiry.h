/* Decides whether a table row that describes an image tag's contents is too old to trust. */
#pragma once

#include "lib/json.h"

/*
 * Returns the source and date of a row of "images" or "bases". For a row without a date, returns
 * the profile's "images_source", or NULL.
 */
const char *row_origin(const json_t *row, const json_t *profile);

/*
 * `row` is a table entry that says what an image tag contains. Returns why that may no longer be
 * true on the day that the host was inspected, or NULL if it can still be trusted.
 */
const char *row_expiry(const json_t *row, const json_t *profile, const char *image,
		       const json_t *census);
