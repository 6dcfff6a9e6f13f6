/* libFuzzer's entry point. Each target defines fuzz(), and checks its invariants with assert(). */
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

/* True if the item's line number exists in the input. Reports cite these line numbers. */
static inline bool on_a_line(const json_t *item, const char *input)
{
	int64_t lines = 1;

	for (; *input; input++)
		lines += *input == '\n' || *input == '\r'; /* udev accepts both line endings */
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
