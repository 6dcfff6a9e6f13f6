/* Short descriptions of parts of a census, shared by the listing and the findings. */
#pragma once

#include "lib/json.h"

const char *describe_file(const json_t *file);	     /* "/dev/kfd (root:render 0660)" */
const char *describe_process(const json_t *process); /* "llama-server (pid 812, llm.service)" */
const char *describe_tenant(const json_t *tenant);   /* the process and its GPU usage */
const char *describe_lock(const json_t *lock);
const char *describe_validation(const json_t *validation);

/*
 * Lists the processes that use the most memory on a device, largest first. Returns NULL if no
 * visible process uses any.
 */
const char *describe_holders(const json_t *device);
