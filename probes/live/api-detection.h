/* How to ask a server that no profile describes: OpenAI's API for speech, or Wyoming. */
#pragma once

#include "lib/net/exchange.h"

/* The routes of the two APIs, in the form of a profile's "speech". Both are pooled. */
json_t *api_openai_route(void);
json_t *api_wyoming_route(void);

struct speech_model {
	const char *id;	   /* NULL when the server lists none that speaks. */
	const char *voice; /* One that the model itself lists, or NULL. */
};

/* Chooses the model for speech from the list of an OpenAI-compatible server. */
struct speech_model api_speech_model(const struct server *server);

/* Whether the server refused a POST because it has no such route, and not for what was asked. */
bool api_lacks_route(const struct exchange *refused);
