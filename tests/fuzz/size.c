/* Fuzzes the parsers of sizes, numbers and versions, which share one scanner. */
#include "lib/number.h"
#include "tests/fuzz/fuzz.h"

static void fuzz(char *input, size_t size)
{
	const char *bound = input + strlen(input) + (strlen(input) < size);
	int64_t bytes = parse_size(input);

	assert(is_count(bytes));
	assert(bytes < 0 || parse_size(exact_size(bytes)) == bytes);
	assert(is_printable(format_size(bytes)));

	assert(is_count(parse_number(input, 10)) && is_count(parse_number(input, 16)));
	assert(is_count(leading_number(input)));
	assert(!(version_below(input, bound) && version_at_least(input, bound)));
	assert(!(version_below(input, bound) && version_below(bound, input)));

	const char *version = version_in_name(input, "");
	assert(!version || startswith(input, version));
}
