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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *input = pool(calloc(size + 1, 1));

	fuzz(memcpy(input, data, size), size);
	pool_release();
	return 0;
}
