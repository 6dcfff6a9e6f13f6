/* Which engines this host can run, and the command that deploys each. */
#pragma once

#include "rules/plan/request.h"

/* A pooled array, best first, of the "engines" of schemas/suggest.schema.json. */
json_t *suggest_engines(const struct request *request, json_t *census);

/* Whether its commands are known to be all that it takes, apart from mending the host. */
bool suggestion_is_complete(const json_t *suggestion);
