#pragma once

#include "src/trial/copy.h"

/* Makes the values of Compose's and Podman's secrets known, so that no line of the copy's log shows
 * them. */
void trial_register_secrets(const struct side_copy *side);
