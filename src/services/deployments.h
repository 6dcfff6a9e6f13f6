/*
 * Fills in the "deployments" of a census: the generated units of every account, and whether each
 * has its model loaded on its device.
 */
#pragma once

#include "probes/probe.h"

void deployments_list(json_t *census, const struct probe_options *options);
