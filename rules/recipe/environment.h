/* Tracks the Python packages of a Containerfile stage as successive installs change them. */
#pragma once

#include "rules/recipe/index.h"

struct environment {
	struct stack stack;
	struct wheel torch; /* The wheel behind stack.torch. */
	bool shadowed;	/* PyTorch is outside the virtual environment that installs now go to. */
	bool tentative; /* The install that brought PyTorch may not have run. */
	/* PyTorch was replaced but torchaudio was not, and torchaudio may pin the old release. */
	bool replaced;
	bool cuda_wheels; /* Some installed package bundles the CUDA libraries. */
};

/* Returns the Python environment of a base image. */
struct environment environment_of_base(const char *base, const struct site *site);

/* Returns a copy that can be changed without changing the original. */
struct environment environment_copy(const struct environment *environment);

/* Adds the packages of another stage, as a COPY of its Python environment does. */
void environment_import(struct environment *environment, const struct environment *other);

/* Applies an install to the environment. `conditional` means that the install may not run. */
void environment_apply(struct environment *environment, const struct install *install,
		       bool conditional, const struct site *site);

/*
 * Records a step that could not be analyzed, and so may install anything. In `what`, `name`
 * describes the step, and `file` and `line` locate it.
 */
void environment_note_unread(struct environment *environment, struct requirement what);
