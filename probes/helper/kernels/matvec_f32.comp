// A matrix-vector product in 32-bit floats. Each invocation computes one row.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "shape.h"

layout(local_size_x = ROWS) in;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) buffer Sink { float sink[]; };

void main()
{
	uint row = gl_GlobalInvocationID.x;
	float sum = 0;

	for (uint i = 0; i < WORDS; i++)
		sum += source[row * WORDS + i] * source[VECTOR + i];
	sink[row] = sum;
}
