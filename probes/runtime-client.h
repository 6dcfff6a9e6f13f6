/* Runs the command-line client of Podman or Docker, for the account that has the containers. */
#pragma once

#include "lib/child.h"

struct client {
	const char *runtime, *program;
	const char *cause, *problem; /* A word and a sentence, where it cannot be run. */
	const json_t *account;	     /* The one to switch to; NULL to stay as this one. */
	json_t *env;
};

/* `account` is as account_describe() gives it, or NULL for root. The result is pooled. */
struct client client_for(const char *runtime, const json_t *account);

/* Starts it with these words after its name. The spec gives the timeout and the like. */
struct child *client_start(const struct client *client, const json_t *words,
			   struct child_spec spec);

/* The same for a command that ends within a moment, which is made to disturb others less. */
struct child *client_start_briefly(const struct client *client, const json_t *words,
				   struct child_spec spec);
