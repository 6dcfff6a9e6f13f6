/* Runs the command-line client of Podman or Docker, for the account that has the containers. */
#pragma once

#include "lib/child.h"

struct client {
	const char *runtime, *program;
	/* If the client cannot be run: the reason as a keyword, and as a message. */
	const char *cause, *problem;
	const json_t *account; /* Account to switch to, or NULL to stay the current user. */
	json_t *env;
};

/*
 * Returns the client of a runtime. `account` is from account_describe(), or NULL for root. The
 * result's members are pooled.
 */
struct client client_for(const char *runtime, const json_t *account);

/*
 * Starts the client with `words` as its arguments. `spec` supplies the timeout and other options.
 */
struct child *client_start(const struct client *client, const json_t *words,
			   struct child_spec spec);

/*
 * Like client_start(), for a short command. Tunes the client to take less CPU from other processes.
 */
struct child *client_start_batch(const struct client *client, const json_t *words,
				 struct child_spec spec);
