/* Helpers that are shared by the rules about a Containerfile. */
#pragma once

#include "rules/finding.h"
#include "rules/image/build-target.h"

#define NEWER_BASES "ubuntu:24.04 or debian:13"

/* Attaches the --probe-image command that would resolve an "unknown" finding. Returns `finding`. */
json_t *settled_by_probe(json_t *finding, const struct build_file *file);
