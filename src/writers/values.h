#pragma once

#include "rules/plan/plan.h"

#define DEFAULT_SELF_PATH "/usr/local/bin/tts-preflight"

/* A new object with every value that the files in quadlet-templates/ name. */
json_t *template_values(const struct plan *plan);
