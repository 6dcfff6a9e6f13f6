/* Getting the census that a command works on: from this machine, or from a file. */
#pragma once

#include "probes/probe.h"
#include "src/options.h"

#define PROBE_TIMEOUT 5

extern const struct option_row host_options[];	     /* whose service, and how to look */
extern const struct option_row inspection_options[]; /* --lock and --validate */

/* What the command line asks of the probes. A command adjusts it before host_census(). */
struct probe_options host_probe_options(const struct request *request);

/* A new census, read from --census or collected. */
json_t *host_census(const struct request *request, const struct probe_options *options);
