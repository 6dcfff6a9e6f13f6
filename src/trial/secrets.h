/* Keeps a service's secrets out of the output of "try". */
#pragma once

#include "src/trial/copy.h"

/*
 * Registers the values of the Compose and Podman secrets with lib/secret.h, so that they are hidden
 * when the copy's log is quoted.
 */
void trial_register_secrets(const struct side_copy *side);
