/*
 * Describes how to start a trial copy of a service. rules/copy/ fills in the description, and
 * probes/live/copy.h runs it.
 */
#pragma once

#include "lib/json.h"

#define COPY_LABEL "io.tts-preflight.trial"
#define COPY_VARIABLE "TTS_PREFLIGHT_TRIAL"

struct launch {
	json_t *words;	   /* arguments for docker or podman, or else a complete command */
	const char *input; /* text for standard input, used because it may contain secrets */
	json_t *variables; /* environment variables for the command */
	const char *directory;
	bool on_host_network; /* The copy uses the host's network, and was moved to a free port. */
	/*
	 * The copy is a plain process whose port could not be changed, so it needs its own network
	 * namespace.
	 */
	bool own_network;
	json_t *left_out;    /* descriptions of the service's settings that the copy omits */
	const char *refusal; /* reason why no copy can be started, or NULL */
};
