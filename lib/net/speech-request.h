/* Fills in the fields of a request for speech, from the "speech" object of a profile (the route).
 */
#pragma once

#include "lib/json.h"

/* The fields that a route can place in a request, by "keys" or by a {{placeholder}}. */
#define SPEECH_FIELDS "text voice instructions model seed max_frames"

/* True if requests for this route have a place for the field. */
bool speech_request_takes(const json_t *route, const char *field);

/* True if the route has a place for the field, but no default value for it. */
bool speech_request_lacks_default(const json_t *route, const char *field);

/*
 * These return a new object with the fields of the request's body, or of its query string. `fields`
 * holds the values by field name; a field that is missing or null is left out. Values are never
 * searched for placeholders, so the user's text is sent unchanged.
 */
json_t *speech_request_body(const json_t *route, const json_t *fields, bool streamed);
json_t *speech_request_query(const json_t *route, const json_t *fields);
