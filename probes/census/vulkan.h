#pragma once

#include "lib/child.h"

#define VULKAN_HELPER "tts-preflight-vulkan"

/* The helper beside this program or in its libexec; NULL when it is in neither. */
const char *vulkan_helper_path(void);

/* The device that one of the helper's entries describes, by PCI address or DRM numbers. */
json_t *vulkan_entry_device(const json_t *census, const json_t *entry);

/* Starts the helper on one driver. `words` may be NULL. */
struct child *vulkan_helper_start(const char *manifest, const json_t *words, double timeout);
