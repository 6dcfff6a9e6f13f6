#include "lib/formats/gguf.h"

#include <inttypes.h>

#include "lib/number.h"

#define NAME_MAX_LENGTH 256
#define KEYS_KEPT 4096
#define PARTS_KEPT 256
#define TENSORS_MAX (1 << 18)
#define DIMENSIONS_MAX 4

enum {
	U8,
	I8,
	U16,
	I16,
	U32,
	I32,
	F32,
	BOOL,
	STRING,
	ARRAY,
	U64,
	I64,
	F64,
	VALUE_TYPES
};
static const int value_sizes[VALUE_TYPES] = { 1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8 };

/* ggml's tensor types, each with the number of elements and bytes in one block. */
static const struct tensor_type {
	const char *name;
	int elements, bytes;
} tensor_types[] = {
	[0] = { "F32", 1, 4 },	       [1] = { "F16", 1, 2 },	      [2] = { "Q4_0", 32, 18 },
	[3] = { "Q4_1", 32, 20 },      [6] = { "Q5_0", 32, 22 },      [7] = { "Q5_1", 32, 24 },
	[8] = { "Q8_0", 32, 34 },      [9] = { "Q8_1", 32, 36 },      [10] = { "Q2_K", 256, 84 },
	[11] = { "Q3_K", 256, 110 },   [12] = { "Q4_K", 256, 144 },   [13] = { "Q5_K", 256, 176 },
	[14] = { "Q6_K", 256, 210 },   [15] = { "Q8_K", 256, 292 },   [16] = { "IQ2_XXS", 256, 66 },
	[17] = { "IQ2_XS", 256, 74 },  [18] = { "IQ3_XXS", 256, 98 }, [19] = { "IQ1_S", 256, 50 },
	[20] = { "IQ4_NL", 32, 18 },   [21] = { "IQ3_S", 256, 110 },  [22] = { "IQ2_S", 256, 82 },
	[23] = { "IQ4_XS", 256, 136 }, [24] = { "I8", 1, 1 },	      [25] = { "I16", 1, 2 },
	[26] = { "I32", 1, 4 },	       [27] = { "I64", 1, 8 },	      [28] = { "F64", 1, 8 },
	[29] = { "IQ1_M", 256, 56 },   [30] = { "BF16", 1, 2 },	      [34] = { "TQ1_0", 256, 54 },
	[35] = { "TQ2_0", 256, 66 },   [39] = { "MXFP4", 32, 17 },    [40] = { "NVFP4", 64, 36 },
	[41] = { "Q1_0", 128, 18 },    [42] = { "Q2_0", 64, 18 },
};

/* After the first error every read returns zeros, so only loops need to check `fault`. */
struct reader {
	FILE *f;
	int64_t size, position;
	const char *fault;
};

static void fail(struct reader *r, const char *fault)
{
	r->fault = either(r->fault, fault);
}

/* Reads `n` bytes into `buffer`, or skips them if it is NULL. */
static void read_bytes(struct reader *r, void *buffer, int64_t n)
{
	char discard[4096];

	if (n < 0 || n > GGUF_HEADER_MAX - r->position)
		fail(r, text("its header is damaged, or larger than the limit of %s",
			     format_size(GGUF_HEADER_MAX)));
	else if (n > r->size - r->position)
		fail(r, "it is cut off inside its header, probably by an incomplete download");
	if (r->fault)
		return;
	r->position += n;
	if (!buffer && n > (int64_t)sizeof(discard) ?
		    fseeko(r->f, n, SEEK_CUR) < 0 :
		    fread(buffer ? buffer : discard, 1, (size_t)n, r->f) != (size_t)n)
		fail(r, "its header cannot be read completely");
}

/* Reads a little-endian integer. Returns UNKNOWN if it exceeds NUMBER_MAX. */
static int64_t read_number(struct reader *r, int size)
{
	unsigned char bytes[8] = { 0 };
	uint64_t n = 0;

	read_bytes(r, bytes, size);
	while (size-- > 0)
		n = n << 8 | bytes[size];
	return n > NUMBER_MAX ? UNKNOWN : (int64_t)n;
}

/*
 * Reads a string into `s`, or skips it if `s` is NULL or too small. Returns true if it was stored.
 */
static bool read_string(struct reader *r, char s[NAME_MAX_LENGTH])
{
	int64_t length = read_number(r, 8);
	bool kept = s && length >= 0 && length < NAME_MAX_LENGTH;

	read_bytes(r, kept ? s : NULL, length);
	if (s)
		s[kept && !r->fault ? length : 0] = '\0';
	return kept;
}

static bool is_integer(int64_t type)
{
	return type <= I32 || type == U64 || type == I64;
}

static int64_t read_type(struct reader *r)
{
	int64_t type = read_number(r, 4);

	if (type >= VALUE_TYPES)
		fail(r, "its header is damaged: a value has an unknown type");
	return r->fault ? U8 : type;
}

/*
 * Returns the largest item of a short array of integers, such as per-layer head counts, because the
 * memory estimate needs it. Other arrays are skipped.
 */
static int64_t read_array(struct reader *r)
{
	int64_t type = read_type(r), count = read_number(r, 8), largest = UNKNOWN;

	if (type == ARRAY || count < 0 || count > GGUF_HEADER_MAX / (type == STRING ? 8 : 1))
		fail(r, text("its header is damaged, or larger than the limit of %s",
			     format_size(GGUF_HEADER_MAX)));
	else if (type == STRING)
		while (count-- > 0 && !r->fault)
			read_string(r, NULL);
	else if (is_integer(type) && count <= 1024)
		while (count-- > 0)
			largest = max64(largest, read_number(r, value_sizes[type]));
	else
		read_bytes(r, NULL, count * value_sizes[type]);
	return largest;
}

static void read_pair(struct reader *r, json_t *metadata)
{
	char key[NAME_MAX_LENGTH], value[NAME_MAX_LENGTH];
	bool keep = read_string(r, key) && json_object_size(metadata) < KEYS_KEPT;
	int64_t type = read_type(r);

	if (!*key && keep)
		fail(r, "its header is damaged: a key has no name");
	if (type == STRING) {
		if (read_string(r, value) && keep)
			j_set_str(metadata, key, value);
		return;
	}

	int64_t n = type == ARRAY ? read_array(r) : read_number(r, value_sizes[type]);
	if (keep && n >= 0 && (type == ARRAY || is_integer(type)))
		j_set_int(metadata, key, n);
}

struct tensor {
	char name[NAME_MAX_LENGTH];
	int64_t type, offset, rows, weights;
	int64_t bytes; /* UNKNOWN if the type is not in tensor_types[] */
};

static void read_tensor(struct reader *r, struct tensor *t)
{
	read_string(r, t->name);

	int64_t dimensions = read_number(r, 4), width = 1, elements = 1;
	if (dimensions > DIMENSIONS_MAX)
		fail(r, "its header is damaged: a tensor has too many dimensions");
	t->rows = 0;
	for (int i = 0; i < dimensions && !r->fault; i++) {
		int64_t n = read_number(r, 8);

		if (n < 0 || __builtin_mul_overflow(elements, n, &elements) ||
		    elements > NUMBER_MAX / 8)
			fail(r, "its header is damaged: a tensor is impossibly large");
		width = i == 0 ? n : width;
		t->rows = i == 1 ? n : t->rows;
	}
	t->weights = r->fault ? 0 : elements;
	t->type = read_number(r, 4);
	t->offset = read_number(r, 8);
	t->bytes = UNKNOWN;
	if (t->offset < 0)
		fail(r, "its header is damaged: a tensor's offset is out of range");
	if (r->fault || t->type >= (int64_t)ARRAY_SIZE(tensor_types) || !tensor_types[t->type].name)
		return;
	if (width % tensor_types[t->type].elements != 0)
		fail(r,
		     "its header is damaged: a tensor's row length is not a multiple of its block size");
	t->bytes = elements / tensor_types[t->type].elements * tensor_types[t->type].bytes;
}

/*
 * Adds a tensor to the totals of its part. A part groups the same tensor across layers:
 * "blk.7.ffn_up.weight" counts toward "blk.#.ffn_up.weight".
 */
static void count_part(json_t *parts, const struct tensor *t, int64_t bytes)
{
	char name[NAME_MAX_LENGTH];
	size_t n = 0;

	for (const char *s = t->name; *s; s++)
		if (*s < '0' || *s > '9')
			name[n++] = (char)(*s > ' ' && *s <= '~' ? *s : '?');
		else if (n == 0 || name[n - 1] != '#')
			name[n++] = '#';
	name[n] = '\0';

	json_t *part = j_object(parts, json_object_get(parts, name) ||
						       json_object_size(parts) < PARTS_KEPT ?
					       name :
					       "other");
	j_set_int(part, "tensors", add_known(j_int(part, "tensors"), 1));
	j_set_int(part, "bytes", add_known(j_int(part, "bytes"), bytes));
	j_set_int(part, "weights", add_known(j_int(part, "weights"), t->weights));
}

/*
 * Adds a tensor to the model's totals. A tensor of unknown type is assumed to extend to `next`, the
 * offset of the following tensor.
 */
static void count_tensor(json_t *model, const struct tensor *t, int64_t next)
{
	json_t *type = j_object(j_object(model, "types"),
				t->bytes < 0 ? "unknown" : tensor_types[t->type].name);
	int64_t bytes = t->bytes < 0 ? max64(next - t->offset, 0) : t->bytes;

	count_part(j_object(model, "parts"), t, bytes);
	j_set_int(type, "tensors", add_known(j_int(type, "tensors"), 1));
	j_set_int(type, "bytes", add_known(j_int(type, "bytes"), bytes));
	j_set_int(type, "max_rows", max64(j_int(type, "max_rows"), t->rows));
	j_set_int(model, "weight_bytes", add_known(j_int(model, "weight_bytes"), bytes));
	if (bytes > j_int(model, "largest_tensor.bytes")) {
		j_set_str(j_object(model, "largest_tensor"), "name", t->name);
		j_set_int(j_object(model, "largest_tensor"), "bytes", bytes);
	}
}

static void read_tensors(struct reader *r, json_t *model, int64_t count)
{
	const json_t *given = json_object_get(j_get(model, "metadata"), "general.alignment");
	int64_t alignment = given ? j_int(given, "") : 32, end = 0;
	struct tensor last = { 0 }, next;

	if (alignment <= 0 || (alignment & (alignment - 1))) {
		fail(r, "its header is damaged: the alignment is not a power of two");
		return;
	}
	for (int64_t i = 0; i < count; i++, last = next) {
		read_tensor(r, &next);
		if (r->fault)
			return;
		if (i > 0)
			count_tensor(model, &last, next.offset);
		end = max64(end, next.offset + max64(next.bytes, 0));
	}
	if (count == 0)
		return;

	int64_t start = (r->position + alignment - 1) / alignment * alignment;
	count_tensor(model, &last, r->size - start);
	if (start + end > r->size)
		fail(r, text("it is cut off, probably by an incomplete download: %" PRId64
			     " of %" PRId64 " bytes",
			     r->size, start + end));
}

/* Recognizes the files that a failed download leaves in place of a model. */
static const char *identify_other_file(const char *start)
{
	if (startswith(start, "version https://git-lfs"))
		return "it is a Git LFS pointer, not the model; run \"git lfs pull\"";
	if (start[strspn(start, " \t\r\n\xef\xbb\xbf")] == '<')
		return "it is an HTML page, not the model; download the file itself";
	return NOT_GGUF;
}

const char *gguf_read(FILE *f, int64_t file_size, json_t *model)
{
	struct reader r = { .f = f, .size = file_size };
	char start[64] = { 0 };

	if (file_size == 0)
		return "it is empty, probably because a download failed";
	read_bytes(&r, start, min64(file_size, 4));
	if (!streq(start, "GGUF")) {
		read_bytes(&r, start + r.position,
			   min64(file_size, sizeof(start) - 1) - r.position);
		return identify_other_file(start);
	}

	int64_t version = read_number(&r, 4), tensors = read_number(&r, 8),
		pairs = read_number(&r, 8);
	if (version > UINT16_MAX)
		fail(&r, "it was written for a big-endian machine");
	else if (version != 2 && version != 3)
		fail(&r, text("it is GGUF version %" PRId64 ", which ggml does not read", version));
	else if (tensors < 0 || tensors > TENSORS_MAX || pairs < 0 || pairs > TENSORS_MAX)
		fail(&r, "its header is damaged: the number of tensors or keys is out of range");

	j_set_int(model, "tensors", tensors);
	j_set_int(model, "weight_bytes", 0);
	while (pairs-- > 0 && !r.fault)
		read_pair(&r, j_object(model, "metadata"));
	if (!r.fault)
		read_tensors(&r, model, tensors);
	return r.fault;
}
