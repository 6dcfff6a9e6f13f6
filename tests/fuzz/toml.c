#include "lib/formats/toml.h"

#include "tests/fuzz/fuzz.h"

static void fuzz(char *input, size_t size)
{
	struct toml_error error = { 0 };
	json_auto_t *document = toml_parse(input, &error);
	json_auto_t *place = json_pack("{sI}", "line", (json_int_t)error.line);

	assert(document ? json_is_object(document) : error.message && on_a_line(place, input));
}
