/* Tells whether an ONNX model file is whole, from its top-level fields alone. */
#pragma once

#include "lib/util.h"

/* Returns NULL, or why the file is not a whole ONNX model. */
const char *onnx_check(FILE *f, int64_t file_size);
