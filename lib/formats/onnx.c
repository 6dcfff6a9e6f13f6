/* An ONNX file is one Protocol Buffers message, a ModelProto, with the weights inside its graph. */
#include "lib/formats/onnx.h"

#include <inttypes.h>

#define FIELD_GRAPH 7
#define FIELD_OPSET_IMPORT 8
#define FIELDS_MAX 100000
#define NOT_ONNX "it is not an ONNX model"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
};

/* Reads a protobuf varint. Returns UNKNOWN at the end of the file or if it exceeds NUMBER_MAX. */
static int64_t read_varint(FILE *f)
{
	uint64_t value = 0;

	for (int shift = 0, c; shift < 64 && (c = getc(f)) != EOF; shift += 7) {
		value |= (uint64_t)(c & 0x7f) << shift;
		if (c < 0x80)
			return value <= NUMBER_MAX ? (int64_t)value : UNKNOWN;
	}
	return UNKNOWN;
}

const char *onnx_check(FILE *f, int64_t file_size)
{
	bool has_graph = false, has_opset = false;

	rewind(f);
	for (int n = 0; ftello(f) < file_size; n++) {
		int64_t tag = read_varint(f), value = read_varint(f), type = tag & 7;

		if (n == FIELDS_MAX || tag < 8 || (type != WIRE_VARINT && type != WIRE_BYTES))
			return NOT_ONNX;
		if (type == WIRE_VARINT)
			continue;
		if (value < 0)
			return NOT_ONNX;

		int64_t end = ftello(f) + value;
		has_graph |= tag >> 3 == FIELD_GRAPH;
		has_opset |= tag >> 3 == FIELD_OPSET_IMPORT;
		if (end > file_size && has_graph)
			return text("it is cut off, probably by an incomplete download: %" PRId64
				    " of at least %" PRId64 " bytes",
				    file_size, end);
		if (end > file_size || fseeko(f, end, SEEK_SET) < 0)
			return NOT_ONNX;
	}
	return has_graph && has_opset ? NULL : NOT_ONNX;
}
