/* The parts of the helper. Each put_*() writes JSON to `out`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))

extern FILE *out;

/* An answer is {"group":{"name":VALUE}}, which the reader merges into one tree. */
void begin_answer(const char *group, const char *name);
void end_answer(void);

/* A string of at most `size` bytes, or null. */
void put_text(const char *s, size_t size);

/* These write a member that follows another: ,"key":value */
void put_string(const char *key, const char *s, size_t size);
void put_size(const char *key, bool known, uint64_t bytes);

/* An object that says what the Vulkan loader offers. Returns whether a real GPU is among it. */
bool put_vulkan(void);

/* An object with the speed of a device, which is named as for vulkan_find(); or with an "error". */
void put_measurement(const char *device, uint64_t buffer_max);

/* Runs the known-answer kernels on a device, and answers in the groups "compute" and "kernels". */
void test_kernels(const char *device, uint64_t buffer_max);

/*
 * Finds the engine's program, as a shell would, and the libraries that it is linked to, without
 * running it. The other two calls search those libraries and the program's directory.
 */
void put_program(const char *name);
void preload_library(const char *name);
void put_library(const char *name);

/* The program that put_program() has found, or NULL. */
const char *found_program(void);

/*
 * Runs ggml's test-backend-ops, if it is with that program, and writes {path, printed, status,
 * signal} or null. `words` are ggml's name for the device, an operation, and a pattern for its
 * parameters.
 */
void put_operation(char **words, unsigned seconds);

/* Whether that program's file has an option as a word of its own; null if it cannot be read. */
void put_option(const char *name);

/*
 * Runs a script with its three arguments in the first Python that has PyTorch or ONNX Runtime.
 * Returns "done", "failed", "no-framework" or "no-python".
 */
const char *run_python(char **words);
