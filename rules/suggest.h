/* Works out which engines this host can run, and the command that deploys each of them. */
#pragma once

#include "rules/plan/request.h"

/* Returns the "engines" of schemas/suggest.schema.json as a pooled array, best first. */
json_t *suggest_engines(const struct request *request, json_t *census);

/* True if the suggestion's commands deploy the engine with no further setup and no known doubt. */
bool suggestion_is_complete(const json_t *suggestion);
