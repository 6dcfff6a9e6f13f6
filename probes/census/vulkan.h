/* Finds and starts the Vulkan helper program, tts-preflight-vulkan. */
#pragma once

#include "lib/child.h"

#define VULKAN_HELPER "tts-preflight-vulkan"

/* Returns the helper's path, next to this program or in its libexec directory, or NULL. */
const char *vulkan_helper_path(void);

/*
 * Returns the census device that matches a device reported by the helper, by PCI address or by the
 * render node's major and minor numbers. Returns NULL if none matches.
 */
json_t *vulkan_entry_device(const json_t *census, const json_t *entry);

/* Starts the helper with one Vulkan driver. `words` are its arguments, and may be NULL. */
struct child *vulkan_helper_start(const char *manifest, const json_t *words, double timeout);
