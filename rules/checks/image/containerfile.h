/* What the rules about a Containerfile share. */
#pragma once

#include "rules/finding.h"
#include "rules/image/build-target.h"

#define NEWER_BASES "ubuntu:24.04 or debian:13"

/* Says that a look into the built image settles an unknown finding, and returns the finding. */
json_t *settled_by_probe(json_t *finding, const struct build_file *file);
