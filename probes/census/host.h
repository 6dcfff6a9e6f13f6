/* Reads the host's load, memory and temperatures. */
#pragma once

#include "lib/json.h"

/* Sets the members cpus, load_average, pressure and temperatures of `host`. */
void host_read_load(json_t *host);

/* Sets the device's celsius and limit_celsius, if it is awake and has a sensor. */
void device_read_temperature(json_t *device);

/*
 * Returns the value of a "Field: 123 kB" line of /proc/meminfo or /proc/PID/status in bytes, or
 * UNKNOWN.
 */
int64_t proc_kilobytes(const char *content, const char *field);
