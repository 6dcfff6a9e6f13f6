/*
 * Checks for the CUDA libraries that ONNX Runtime and CTranslate2 need. Unlike PyTorch, they do not
 * bundle those libraries.
 */
#pragma once

#include "rules/framework/assess.h"

/*
 * Checks that the stack has the CUDA libraries that `package` needs. The status of the result is
 * NULL if it does.
 */
struct assessment libraries_assess(const struct stack *stack, const struct site *site,
				   const struct package *package);
