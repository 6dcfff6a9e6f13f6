#pragma once

#include "lib/json.h"

/*
 * Looks at the models that the user named: GGUF files, with their other shards, or folders.
 * Returns a new array with, for each:
 *   path      absolute, links not followed
 *   format    "gguf", "onnx", "folder" or any other "file"; null when it cannot be looked at
 *   error     what is wrong with it, or null; `missing` and `denied` mark ENOENT and EACCES
 *   files[]   {name, source, way[]}: what to mount, links followed, and the permissions of each
 *             directory down to the file
 *   settings  for NAME.onnx: {path, values, error, missing, denied} of NAME.onnx.json
 *   json      for a folder: its small JSON files, by name
 * and the keys of gguf_read(), over all shards. The other formats have weight_bytes only.
 */
json_t *models_observe(const json_t *paths);

/* A new array of the GGUF and ONNX files in a folder and those below it; empty for no folder. */
json_t *models_list(const char *folder);
