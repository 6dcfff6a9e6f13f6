// A matrix-vector product that loads 16-bit floats and computes in 32 bits.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_16bit_storage : require
#include "shape.h"

layout(local_size_x = ROWS) in;
layout(binding = 0) readonly buffer Source { float16_t source[]; };
layout(binding = 1) buffer Sink { float sink[]; };

void main()
{
	uint row = gl_GlobalInvocationID.x;
	float sum = 0;

	for (uint i = 0; i < 2 * WORDS; i++)
		sum += float(source[2 * row * WORDS + i]) * float(source[2 * VECTOR + i]);
	sink[row] = sum;
}
