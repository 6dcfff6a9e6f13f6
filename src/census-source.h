/* Gets the census that a command works on, by probing this machine or by reading a file. */
#pragma once

#include "probes/probe.h"
#include "src/options.h"

#define PROBE_TIMEOUT 5

extern const struct option_row host_options[];	     /* Select the account, device and probes. */
extern const struct option_row inspection_options[]; /* --measure, --lock and --validate. */

/*
 * Returns the probe options that the command line asks for. A command may adjust them before it
 * calls host_census().
 */
struct probe_options host_probe_options(const struct request *request);

/* Returns a new reference to the census, which is read from --census or collected by probing. */
json_t *host_census(const struct request *request, const struct probe_options *options);
