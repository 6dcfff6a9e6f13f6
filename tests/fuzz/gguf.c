#include "lib/formats/gguf.h"

#include "tests/fuzz/fuzz.h"

static void read_as(char *input, size_t size, int64_t file_size)
{
	_cleanup_fclose_ FILE *f = must(fmemopen(input, size, "r"));
	json_auto_t *model = json_object();

	if (gguf_read(f, file_size, model))
		return;
	assert(j_int(model, "tensors") >= 0 && j_int(model, "weight_bytes") >= 0);
	assert(j_int(model, "largest_tensor.bytes") <= file_size);
	assert(j_int(model, "largest_tensor.bytes") <= j_int(model, "weight_bytes"));
	free(must(json_dumps(model, 0)));
}

static void fuzz(char *input, size_t size)
{
	read_as(input, size, (int64_t)size);
	read_as(input, size, 15 * GIB); /* as the header of a large model */
}
