/* Whether an image's CUDA compat library is loaded in place of the host's libcuda, and fails. */
#pragma once

#include "rules/framework/assess.h"

/* Only data-center GPUs may run a newer CUDA than their driver's, by that library. */
bool is_geforce(const json_t *device);

struct assessment compat_assess(const struct stack *stack, const struct site *site);
