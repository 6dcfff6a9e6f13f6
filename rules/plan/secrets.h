/* The private values of a request, which are written to files that only the owner can read. */
#pragma once

#include "rules/container/container.h"
#include "rules/plan/request.h"

#define SECRET_WORD_PREFIX "TTS_SECRET_"

/* Marks an environment variable of the request as private. */
void request_hide_variable(struct request *request, const char *name);

/*
 * Marks a value on the command line as private. Generated files refer to it as ${name}. If `name`
 * is NULL, one is generated.
 */
void request_hide_word(struct request *request, const char *name, const char *value);

/* Marks each environment variable and argument that looks like a credential as private. */
void request_find_secrets(struct request *request);

/* Returns the name of the variable that replaces a private argument's value, or NULL. */
const char *request_reference(const struct request *request, struct argument argument);

/* Returns the request's --exec, with ${NAME} in place of each secret. */
const char *request_public_exec(const struct request *request);
