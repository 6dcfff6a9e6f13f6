/* Reads which models Ollama has downloaded. */
#pragma once

#include "lib/json.h"

/*
 * `directory` is where Ollama keeps its models, such as ~/.ollama/models. Returns a pooled
 * {name, bytes} for the largest of them, or NULL if none can be seen.
 */
json_t *ollama_largest_model(const char *directory);
