/* From verify's options to the servers that it may ask. All of these die on bad usage. */
#pragma once

#include "probes/live/neighbor.h"
#include "rules/plan/request.h"

/* A server that was not named has no URL. */
struct servers {
	struct speech engine, reference;
	struct neighbor neighbor;
};

/* `published` is the unit's URL, or NULL. Nothing is contacted. */
struct servers servers_from(const struct request *request, const json_t *profile,
			    const char *published);

/* Asks the neighbor for its models and settles on one. Returns NULL, or why it gave no list. */
const char *neighbor_choose_model(struct neighbor *neighbor);
