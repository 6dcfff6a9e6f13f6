/* What the rules about Quadlet's own syntax share. They judge only a unit that was read from a
 * file. */
#pragma once

#include "rules/container/binding.h"
#include "rules/finding.h"

#define NO_SERVICE "Quadlet makes no service of this file: "
#define PAIRED_QUOTES_SINCE "5.8" /* Before it, Quadlet strips a lone quote too. */

/* Where the host's own generator takes a unit, our tables of what it refuses have no say. */
static inline bool generator_accepted(const json_t *unit)
{
	return j_true(unit, "generator.accepted");
}

void judge_lines(const struct binding *binding, struct findings *out);
void judge_values(const struct binding *binding, struct findings *out);
void judge_keys(const struct binding *binding, struct findings *out);
void judge_references(const struct binding *binding, struct findings *out);
