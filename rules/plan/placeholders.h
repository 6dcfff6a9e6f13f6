/* The {{placeholders}} of an engine's profile, filled in for a plan. */
#pragma once

#include "rules/plan/plan.h"

#define VOICE_ROLE "voice"	  /* The model that --voice chooses. */
#define VOICE_PLACEHOLDER "VOICE" /* In a suggested command, for the user to replace. */
#define MODEL_DIRECTORY "/models/"
#define CONFIG_PATH "/etc/tts-engine.json" /* Where the engine finds a profile's "config". */
#define STATE_DIRECTORY "/var/lib/"
#define DEFAULT_LISTEN "127.0.0.1"

/* A new object with the value of each. */
json_t *placeholder_values(const struct plan *plan);

/* One word of a profile; NULL when a placeholder in it has no value. */
const char *placeholders_fill(const char *word, const json_t *values);

/* A new copy of the profile's "config" with every string filled in; NULL when it has none. */
json_t *plan_config(const struct plan *plan);

/* Where the engine finds a model or its configuration. A bare one gets them below /run. */
const char *plan_path(const struct plan *plan, const char *path);

/* The file name of the model that plays a role, or a stand-in where the role must be filled. */
const char *plan_model_name(const struct plan *plan, const json_t *role);

/* The port on the host, and the one that the engine listens on. */
int64_t plan_host_port(const struct plan *plan);
int64_t plan_engine_port(const struct plan *plan);

/* True if the engine is on the host's network and ignores --listen, so it is open to other hosts.
 */
bool plan_listens_everywhere(const struct plan *plan);
