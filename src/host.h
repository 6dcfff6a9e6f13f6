/* Getting the census that a command works on: from this machine, or from a file. */
#pragma once

#include "probes/probe.h"
#include "src/options.h"

extern const struct option_row host_options[];	     /* whose service, and how to look */
extern const struct option_row inspection_options[]; /* --lock and --validate */

/* The account that the engine runs as, on this machine; NULL for a rootful service. */
const char *host_service_user(const json_t *args);

/* What the command line asks of the probes. A command adjusts it before host_census(). */
struct probe_options host_probe_options(const json_t *args);

/* A new census, read from --census or collected. */
json_t *host_census(const json_t *args, const struct probe_options *options);
