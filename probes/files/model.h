/* Examines model files and directories on disk. */
#pragma once

#include "lib/json.h"

/*
 * Examines the models that the user named: files (a GGUF file with all its shards) or directories.
 * Returns a new array with one object per model:
 *   path      absolute, links not followed
 *   format    "gguf", "onnx", "folder" or any other "file"; null if it cannot be read
 *   error     why the model is unusable, or null; `missing` and `denied` mark ENOENT and EACCES
 *   files[]   {name, source, way[]}: what to mount, links followed, and the permissions of each
 *             directory down to the file
 *   settings  for NAME.onnx: {path, values, error, missing, denied} of NAME.onnx.json
 *   json      for a directory: its small JSON files, by name
 * and the keys of gguf_read(), over all shards. The other formats have weight_bytes only.
 */
json_t *models_observe(const json_t *paths);

/*
 * Returns a new array of the GGUF and ONNX files in a directory and its subdirectories. The array
 * is empty if the directory does not exist.
 */
json_t *models_list(const char *folder);
