/* Implements --measure: loads a device briefly, to measure its speed and to check its results. */
#pragma once

#include "probes/probe.h"

/*
 * Measures one device, or the CPU if `device` is NULL, for about a second. The result goes to its
 * "measured" member in the census, with an "error" if the measurement failed.
 */
void device_measure(json_t *census, json_t *device, const struct probe_options *options);

/* Measures the device that the options name, or else every GPU and the CPU. */
void devices_measure(json_t *census, const struct probe_options *options, bool only_cpu);
