#pragma once

#include "rules/finding.h"

/*
 * Adds a finding for a device with no driver if its module is blacklisted, is not installed or is
 * turned off by nomodeset. Returns NULL when it is none of those.
 */
json_t *find_module_fault(const struct plan *plan, struct findings *out, const char *status);

/* A parameter from the kernel command line or modprobe.d, as {value, source}; else NULL. */
const json_t *kernel_option(const json_t *census, const char *name);

/* The command that checks this plan's need on its device again. Naming the device wakes it. */
const char *check_again(const struct plan *plan, bool as_root);
