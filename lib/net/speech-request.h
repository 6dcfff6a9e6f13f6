/* Builds the HTTP request for one synthesis from the "speech" object of a profile (the route). */
#pragma once

#include "lib/net/http.h"

/* The fields that a route can place in a request, by "keys" or by a {{placeholder}}. */
#define SPEECH_FIELDS "text voice instructions model seed max_frames"

/* True if requests for this route have a place for the field. */
bool speech_request_takes(const json_t *route, const char *field);

/* True if the route has a place for the field, but no default value for it. */
bool speech_request_lacks_default(const json_t *route, const char *field);

/*
 * Starts the request. `fields` holds the values by field name; a field that is missing or null is
 * not sent. Values are never searched for placeholders, so the user's text is sent unchanged.
 */
void speech_request_start(struct exchange *exchange, const json_t *route, const json_t *fields,
			  bool streamed);
