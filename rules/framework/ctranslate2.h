/* CTranslate2, the framework of faster-whisper. It is derived from a stack's installed packages. */
#pragma once

#include "rules/framework/stack.h"

#define CTRANSLATE2 "ctranslate2"

bool is_ctranslate2(const struct package *package);

/* Whether a package is installed that the table "runs_on" lists as an engine on this framework. */
bool has_engine_on(const struct stack *stack, const char *framework);

/* The stack's CTranslate2, pooled; NULL when it has none. */
const struct package *stack_ctranslate2(const struct stack *stack);
