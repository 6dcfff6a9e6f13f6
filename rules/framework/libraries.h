/* Unlike PyTorch, ONNX Runtime and CTranslate2 bring none of CUDA's libraries along. */
#pragma once

#include "rules/framework/assess.h"

/* Whether the stack has those that the package needs. The status is NULL if it does. */
struct assessment libraries_assess(const struct stack *stack, const struct site *site,
				   const struct package *package);
