/* The "deployments" of a census: every account's generated units, and whether each is on its
 * device. */
#pragma once

#include "probes/probe.h"

void deployments_list(json_t *census, const struct probe_options *options);
