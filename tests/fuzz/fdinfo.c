#include "lib/formats/fdinfo.h"

#include "tests/fuzz/fuzz.h"

static void fuzz(char *input, size_t size)
{
	struct fdinfo info = fdinfo_parse(input);

	assert(memchr(info.pdev, '\0', sizeof(info.pdev)));
	assert(is_count(info.client_id) && is_count(info.gtt_bytes) && is_count(info.vram_bytes));
	assert(is_count(info.engine_ns) && is_count(info.engine_cycles));
}
