/* Checks that an ONNX model file is complete, reading only its top-level fields. */
#pragma once

#include "lib/util.h"

/* Returns NULL, or the reason why the file is not a complete ONNX model. */
const char *onnx_check(FILE *f, int64_t file_size);
