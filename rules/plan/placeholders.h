/* Fills in the {{placeholders}} of an engine's profile with the values of a plan. */
#pragma once

#include "rules/plan/plan.h"

#define VOICE_ROLE "voice"	  /* The model that --voice chooses. */
#define VOICE_PLACEHOLDER "VOICE" /* In a suggested command, for the user to replace. */
#define MODEL_DIRECTORY "/models/"
#define CONFIG_PATH "/etc/tts-engine.json" /* Where the engine finds a profile's "config". */
#define STATE_DIRECTORY "/var/lib/"
#define DEFAULT_LISTEN "127.0.0.1"

/* Returns a new object with the value of each placeholder, by name. */
json_t *placeholder_values(const struct plan *plan);

/* Fills in one string of a profile. Returns NULL if one of its placeholders has no value. */
const char *placeholders_fill(const char *word, const json_t *values);

/* Returns a new, filled-in copy of the profile's "config", or NULL if there is none. */
json_t *plan_config(const struct plan *plan);

/*
 * Returns the path at which the engine sees a model or its configuration. Without a container, that
 * is below /run/UNIT.
 */
const char *plan_path(const struct plan *plan, const char *path);

/*
 * Returns the file name of the model for a role. If a required model was not given, returns an
 * example name.
 */
const char *plan_model_name(const struct plan *plan, const json_t *role);

/* Return the port that is published on the host, and the port that the engine listens on. */
int64_t plan_host_port(const struct plan *plan);
int64_t plan_engine_port(const struct plan *plan);

/*
 * True if the engine is on the host's network and ignores --listen, so it is open to other hosts.
 */
bool plan_listens_everywhere(const struct plan *plan);
