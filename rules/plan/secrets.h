/* The private values of a request, which are written to files that only the owner can read. */
#pragma once

#include "rules/container/container.h"
#include "rules/plan/request.h"

#define SECRET_WORD_PREFIX "TTS_SECRET_"

void request_hide_variable(struct request *request, const char *name);

/* `name` is the variable that is to stand for the value, or NULL to make one up. */
void request_hide_word(struct request *request, const char *name, const char *value);

/* Does both for each variable and argument that is evidently a credential. */
void request_find_secrets(struct request *request);

/* The variable that stands for the value in a word of the command line, or NULL. */
const char *request_reference(const struct request *request, struct argument argument);

/* The request's --exec, with ${NAME} in place of each secret. */
const char *request_public_exec(const struct request *request);
