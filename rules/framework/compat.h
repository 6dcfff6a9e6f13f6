/*
 * Detects when an image's CUDA forward compatibility ("compat") library would be loaded instead of
 * the host's libcuda, and would fail.
 */
#pragma once

#include "rules/framework/assess.h"

/*
 * GeForce cards cannot use the compat library. Only data-center GPUs can use it to run a newer CUDA
 * than their driver supports.
 */
bool is_geforce(const json_t *device);

struct assessment compat_assess(const struct stack *stack, const struct site *site);
