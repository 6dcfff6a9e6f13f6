#pragma once

#include "rules/plan/plan.h"

/* The key, in a plan's observations, of what probes/files/espeak.h saw. */
#define ESPEAK_OBSERVATION "espeak"

/* Whether the engine loads eSpeak at run time, and has no image to bring it. */
bool plan_needs_hosts_espeak(const struct plan *plan);
