/* Request formats for servers that have no profile: OpenAI's speech API and Wyoming. */
#pragma once

#include "lib/net/exchange.h"

/* Each function below returns a pooled object in the form of a profile's "speech". */
json_t *api_openai_route(void);
json_t *api_wyoming_route(void);

struct speech_model {
	const char *id;	   /* NULL if the server lists no text-to-speech model. */
	const char *voice; /* The model's first listed voice, or NULL. */
};

/* Chooses the model for speech from the list of an OpenAI-compatible server. */
struct speech_model api_speech_model(const struct server *server);

/* True if a POST failed because the endpoint does not exist, and not because of its content. */
bool api_lacks_route(const struct exchange *refused);
