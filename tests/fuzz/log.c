#include "rules/log/error.h"

#include "tests/fuzz/fuzz.h"

static void fuzz(char *input, size_t size)
{
	log_clean(input, size);

	const struct log log = { input, UNKNOWN };
	const struct log_error error = log_find_error(&log, size % 2);

	assert(!error.at || (error.at >= input && error.at <= input + size && error.statement));
	assert(error.at || !error.shape);
}
