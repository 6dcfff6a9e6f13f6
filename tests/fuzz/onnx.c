#include "lib/formats/onnx.h"

#include "tests/fuzz/fuzz.h"

static const char *check(char *input, size_t size)
{
	_cleanup_fclose_ FILE *f = must(fmemopen(input, size, "r"));

	return onnx_check(f, (int64_t)size);
}

static void fuzz(char *input, size_t size)
{
	const char *fault = check(input, size);

	assert(!fault || is_printable(fault));
	/* A whole model has a graph and an operator set, and each takes two bytes or more. */
	assert(fault || size >= 4);
}
