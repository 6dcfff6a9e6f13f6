/* Functions shared by the files of tts-preflight-vulkan. Each put_*() writes JSON to `out`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))

extern FILE *out;

/*
 * Begin and end one line of output, {"group":{"name":VALUE}}. tts-preflight merges all lines into
 * one tree.
 */
void begin_answer(const char *group, const char *name);
void end_answer(void);

/* Writes at most `size` bytes of `s` as a JSON string, or null if `s` is NULL. */
void put_text(const char *s, size_t size);

/* The functions below write a JSON object member with a leading comma: ,"key":value */
void put_string(const char *key, const char *s, size_t size);
void put_size(const char *key, bool known, uint64_t bytes);

/*
 * Writes an object that describes the Vulkan loader and its devices. Returns true if one of them is
 * a real GPU.
 */
bool put_vulkan(void);

/*
 * Measures a device, named as for vulkan_find(), and writes its speed or an "error" as an object.
 */
void put_measurement(const char *device, uint64_t buffer_max);

/* Runs the known-answer kernels on a device, and writes the groups "compute" and "kernels". */
void test_kernels(const char *device, uint64_t buffer_max);

/*
 * put_program() finds the engine's program as a shell would, and the libraries it links to, without
 * running it. preload_library() and put_library() then search those libraries and the program's
 * directory.
 */
void put_program(const char *name);
void preload_library(const char *name);
void put_library(const char *name);

/* Returns the path that put_program() found, or NULL. */
const char *found_program(void);

/*
 * Runs ggml's test-backend-ops and writes {path, printed, status, signal}, or null if it is not
 * installed with the engine's program. `words` are ggml's name for the device, an operation, and a
 * pattern for the operation's parameters.
 */
void put_operation(char **words, unsigned seconds);

/*
 * Writes whether the engine's binary contains `name` as a whole word, or null if it is unreadable.
 */
void put_option(const char *name);

/*
 * Runs the Python source words[0], with the four arguments after it, in the first interpreter that
 * has a supported framework. Returns "done", "failed", "no-framework" or "no-python".
 */
const char *run_python(char **words);
