/* libFuzzer's entry point. A target defines fuzz(), and assert()s what must hold of any input. */
#pragma once

#undef NDEBUG
#include <assert.h>

#include "lib/json.h"

/* `input` is a writable copy, with a NUL after its `size` bytes. */
static void fuzz(char *input, size_t size);

static inline bool is_count(int64_t n)
{
	return n >= UNKNOWN && n <= NUMBER_MAX;
}

/* A report points at lines, so each must be one that the input has. */
static inline bool on_a_line(const json_t *item, const char *input)
{
	int64_t lines = 1;

	for (; *input; input++)
		lines += *input == '\n' || *input == '\r'; /* udev ends a line at either */
	return j_int(item, "line") >= 1 && j_int(item, "line") <= lines;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *input = pool(calloc(size + 1, 1));

	fuzz(memcpy(input, data, size), size);
	pool_release(0);
	return 0;
}
