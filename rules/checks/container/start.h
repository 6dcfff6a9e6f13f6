/* What stands between a container and its start, as far as its settings and its image tell. */
#pragma once

#include "rules/container/binding.h"

struct obstacle {
	const char *message;
	const char *remedy; /* Set if the start is sure to fail. Otherwise it is only not sure to
			       work. */
	struct origin origin;
};

struct obstacles {
	LIST(struct obstacle) list;
};

/* Whether a Quadlet's value has a stray space or quote, which unit.syntax reports. */
bool is_misquoted(const struct container *container, const char *value);

void add_refusal(struct obstacles *obstacles, struct origin origin, const char *message,
		 const char *remedy);
void add_doubt(struct obstacles *obstacles, struct origin origin, const char *message);

/* Holds each option against the values that are known to start, and those known to be refused. */
void find_obstacles_in_options(struct obstacles *obstacles, const struct binding *binding);

/* Holds the program, the user, the groups and the mounts against the files of the image. */
void find_obstacles_in_image(struct obstacles *obstacles, const struct binding *binding);
