#pragma once

#include "probes/probe.h"

/*
 * Loads one device, or with NULL the CPU, for under a second, and sets its "measured" in a census
 * that has just been taken. What goes wrong is that member's "error".
 */
void device_measure(json_t *census, json_t *device, const struct probe_options *options);
