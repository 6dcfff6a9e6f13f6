/* Finds CTranslate2, the framework that faster-whisper uses, among a stack's installed packages. */
#pragma once

#include "rules/framework/stack.h"

#define CTRANSLATE2 "ctranslate2"

bool is_ctranslate2(const struct package *package);

/*
 * True if an installed package is an engine that uses `framework`, according to the table "runs_on"
 * in frameworks.json.
 */
bool has_engine_on(const struct stack *stack, const char *framework);

/* Returns the stack's CTranslate2 package (pooled), or NULL if it has none. */
const struct package *stack_ctranslate2(const struct stack *stack);
