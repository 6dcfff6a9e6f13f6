/* Reads the header of a GGUF model file from a stream. The tensor data is never read. */
#pragma once

#include "lib/json.h"

#define GGUF_HEADER_MAX GIB
#define NOT_GGUF "it is not a GGUF file"

/*
 * Fills `model` with:
 *   metadata        short strings and integers by key; for an integer array, its largest value
 *   tensors         number of tensors
 *   weight_bytes    total size of the tensors
 *   largest_tensor  {name, bytes}
 *   types           {"Q4_K": {tensors, bytes, max_rows}, ...}
 *   parts           {"blk.#.ffn_up.weight": {tensors, bytes, weights}, ...}
 * Returns NULL, or the reason why the file is not a complete GGUF model.
 */
const char *gguf_read(FILE *f, int64_t file_size, json_t *model);
