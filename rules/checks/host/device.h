/* Helpers that are shared by the rules about a host's devices. */
#pragma once

#include "rules/finding.h"

/*
 * Adds and returns a finding for out->device, which has no driver, if its kernel module is
 * blacklisted, not installed or disabled by nomodeset. Returns NULL if none of those applies.
 */
json_t *find_module_fault(const struct plan *plan, struct findings *out, const char *status);

/*
 * Returns a parameter from the kernel command line or modprobe.d as {value, source}, or NULL if it
 * is not set.
 */
const json_t *kernel_option(const json_t *census, const char *name);

/*
 * Returns a "tts-preflight check" command that repeats this plan's check. The command names the
 * device, which wakes it if it is suspended.
 */
const char *recheck_command(const struct plan *plan, bool as_root);
