/* How the copy of a service is started: rules/copy/ decides it, and probes/live/copy.h does it. */
#pragma once

#include "lib/json.h"

#define COPY_LABEL "io.tts-preflight.trial"
#define COPY_VARIABLE "TTS_PREFLIGHT_TRIAL"

struct launch {
	json_t *words;	   /* Those after the name of the runtime's client, or a whole command. */
	const char *input; /* For standard input, since it may hold secrets. */
	json_t *variables; /* For the environment of that command. */
	const char *directory;
	bool on_host_network; /* It was moved to the free port. */
	bool own_network;     /* It is a plain process whose port could not be moved. */
	json_t *left_out;     /* The settings of the service that it lacks, for people. */
	const char *refusal;  /* Why there can be no copy, or NULL. */
};
