/* Works out which engines this host can run, and the command that deploys each of them. */
#pragma once

#include "rules/plan/request.h"

/* Parses the data that suggest_engines() needs. Calling it early is optional, and saves time. */
void suggest_load_tables(void);

/*
 * Returns the "engines" of schemas/suggest.schema.json as a pooled array, best first. With
 * `only_complete`, it leaves out the engines that need further setup on any host.
 */
json_t *suggest_engines(const struct request *request, json_t *census, bool only_complete);

/* True if the suggestion's commands deploy the engine with no further setup and no known doubt. */
bool suggestion_is_complete(const json_t *suggestion);
