/* Runs probes/helper/frameworks.py to find the machine-learning frameworks that a Python has. */
#pragma once

#include "lib/json.h"

#define PYTHON_TIMEOUT 120 /* seconds; a cold import of PyTorch reads gigabytes */

/*
 * Returns a new array of the source of frameworks.py and its arguments, for a `query` with
 * {backend, uuid, address, modules[]}.
 *
 * The merged output of frameworks.py has these members:
 *   outcome      "done", "failed", "no-framework" or "no-python"; absent if it was cut short
 *   program      the interpreter
 *   installed[]  each distribution, as NAME==VERSION
 *   compat[]     the versions of libcuda in CUDA's compat directory
 *   torch        {version, cuda, hip, xpu, targets[]}
 *   onnx         {package, version, cuda, targets[], packages[]}, and its libraries:
 *                {needs[], on_use[], missing[], in_wheels[]}
 *   ctranslate2  {version, backend, cuda, targets[]}, and its libraries likewise
 *   imports      {loaded[]}, or the {module, error} that failed; import_signal if that crashed
 *   torch_kernel, onnx_kernel   {ran, error, name, index, reported_targets[]}
 *   ctranslate2_kernel          {ran, error, compute_types[]}
 */
json_t *python_words(const json_t *query);

/* Merges the lines of JSON that a helper printed into `result`, by their top-level keys. */
void answers_merge(json_t *result, char *lines);

/*
 * Runs frameworks.py in the interpreter or venv at `path`. `query` is as for python_words(), plus
 * env[] and account. Returns a new {python, env[], cause, problem}, as in probes/files/image.h.
 * Exits if the interpreter does not exist.
 */
json_t *python_observe(const char *path, const json_t *query, double timeout);
