// A matrix-vector product of signed bytes, packed four to a word.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_spirv_intrinsics : require
#include "shape.h"

layout(local_size_x = ROWS) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) buffer Sink { int sink[]; };

// OpSDot with the capabilities DotProductInput4x8BitPacked and DotProduct. It is declared here
// because Debian 12's glslang lacks GL_EXT_integer_dot_product.
spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6018, 6019], id = 4450)
int dot_packed(uint a, uint b, spirv_literal int format);

void main()
{
	uint row = gl_GlobalInvocationID.x;
	int sum = 0;

	for (uint i = 0; i < WORDS; i++)
		sum += dot_packed(source[row * WORDS + i], source[VECTOR + i], 0);
	sink[row] = sum;
}
