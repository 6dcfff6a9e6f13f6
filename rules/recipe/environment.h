/* The Python packages of a stage, as one install after another changes them. */
#pragma once

#include "rules/recipe/index.h"

struct environment {
	struct stack stack;
	struct wheel torch; /* The wheel behind stack.torch. */
	bool shadowed;	/* PyTorch is outside the virtual environment that installs now go to. */
	bool tentative; /* The install that brought PyTorch may not have run. */
	bool replaced;	/* PyTorch has been replaced without torchaudio, which may pin the old one.
			 */
	bool cuda_wheels; /* Some package has brought CUDA's libraries along. */
};

/* The environment of a base image. */
struct environment environment_of_base(const char *base, const struct site *site);

/* A copy that can be changed without changing the original. */
struct environment environment_copy(const struct environment *environment);

/* Adds the packages of another stage, as a COPY of its Python environment does. */
void environment_import(struct environment *environment, const struct environment *other);

/* Applies an install. A `conditional` one may not run. */
void environment_apply(struct environment *environment, const struct install *install,
		       bool conditional, const struct site *site);

/* Notes a step that may install anything. `what` has a description as its name, and the place. */
void environment_note_unread(struct environment *environment, struct requirement what);
