// A matrix-vector product that computes in pairs of 16-bit floats.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#include "shape.h"

layout(local_size_x = ROWS) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) buffer Sink { float sink[]; };

void main()
{
	uint row = gl_GlobalInvocationID.x;
	f16vec2 sum = f16vec2(0);

	for (uint i = 0; i < WORDS; i++)
		sum += unpackFloat2x16(source[row * WORDS + i]) * unpackFloat2x16(source[VECTOR + i]);
	sink[row] = float(sum.x + sum.y);
}
