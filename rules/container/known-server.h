/* Recognizes the speech-to-text and LLM servers of rules/data/servers.json. */
#pragma once

#include "rules/container/container.h"

#define SERVERS_TABLE "rules/data/servers.json"

/* Returns the table's row for the server that a container runs, or NULL. */
const json_t *known_server_find(const struct container *container);

/*
 * Returns the value of a server's command-line option, or NULL if it is not given. `options` has
 * its spellings, separated by spaces. It also finds an option inside a shell's command string.
 */
const char *known_server_option(const struct container *container, const char *options);

/* Returns the name of the model that the server is configured to load, or NULL if it is unknown. */
const char *known_server_model(const struct container *container, const json_t *server);

/* Returns the backend that the server's command-line options select, or NULL. */
const char *known_server_backend(const struct container *container, const json_t *server);
