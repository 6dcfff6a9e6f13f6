/* The settings for Home Assistant or Open WebUI, which install.sh prints after a verified start. */
#pragma once

#include "rules/plan/container.h"

/* Adds the values that the template install/clients uses. */
void clients_add_values(json_t *values, const struct plan *plan, const struct container *container);
