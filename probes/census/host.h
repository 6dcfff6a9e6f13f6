#pragma once

#include "lib/json.h"

/* Sets cpus, load_average, pressure and temperatures. */
void host_read_load(json_t *host);

/* Sets celsius and limit_celsius, if the device is awake and has a sensor. */
void device_read_temperature(json_t *device);

/* A "Field: 123 kB" line of /proc/meminfo or /proc/PID/status, in bytes. */
int64_t proc_kilobytes(const char *content, const char *field);
