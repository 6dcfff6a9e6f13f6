/* Finds settings and image contents that may prevent a container from starting. */
#pragma once

#include "rules/container/binding.h"

struct obstacle {
	const char *message;
	/* The fix, if the start is sure to fail; NULL if the start is only uncertain. */
	const char *remedy;
	struct origin origin;
};

struct obstacles {
	LIST(struct obstacle) list;
};

/* True if a value in a Quadlet has a stray space or quote. The rule unit.syntax reports that. */
bool is_misquoted(const struct container *container, const char *value);

void add_refusal(struct obstacles *obstacles, struct origin origin, const char *message,
		 const char *remedy);
void add_doubt(struct obstacles *obstacles, struct origin origin, const char *message);

/* Compares each option with the values that are known to start and those known to be refused. */
void find_obstacles_in_options(struct obstacles *obstacles, const struct binding *binding);

/* Checks the program, user, groups and mounts against the files in the image. */
void find_obstacles_in_image(struct obstacles *obstacles, const struct binding *binding);
