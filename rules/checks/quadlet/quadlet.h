/*
 * Declarations shared by the rules about Quadlet syntax. These rules check only Quadlets that were
 * read from a file, not planned ones.
 */
#pragma once

#include "rules/container/binding.h"
#include "rules/finding.h"

#define NO_SERVICE "Quadlet generates no service from this file: "
#define PAIRED_QUOTES_SINCE "5.8" /* Older Podman strips an unmatched quote too. */

/*
 * True if the host's Quadlet generator accepted the unit. That overrides our own tables of what
 * Quadlet rejects.
 */
static inline bool generator_accepted(const json_t *unit)
{
	return j_true(unit, "generator.accepted");
}

void judge_lines(const struct binding *binding, struct findings *out);
void judge_values(const struct binding *binding, struct findings *out);
void judge_keys(const struct binding *binding, struct findings *out);
void judge_references(const struct binding *binding, struct findings *out);
