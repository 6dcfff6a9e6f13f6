/* Reads the header of a GGUF model file, as a stream. The tensor data is never touched. */
#pragma once

#include "lib/json.h"

#define GGUF_HEADER_MAX GIB
#define NOT_GGUF "it is not a GGUF file"

/*
 * Fills `model` with:
 *   metadata        the short scalar keys; for an array of integers, its largest value
 *   tensors         how many there are
 *   weight_bytes    their sizes, summed
 *   largest_tensor  {name, bytes}
 *   types           {"Q4_K": {tensors, bytes, max_rows}, ...}
 *   parts           {"blk.#.ffn_up.weight": {tensors, bytes, weights}, ...}
 * Returns NULL, or why the file is not a whole GGUF model.
 */
const char *gguf_read(FILE *f, int64_t file_size, json_t *model);
