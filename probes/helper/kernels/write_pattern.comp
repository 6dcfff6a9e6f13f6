// Fills the large buffer with words that depend on their index.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "shape.h"

layout(local_size_x = WORDS) in;
layout(binding = 0) writeonly buffer Large { uint large[]; };

void main()
{
	uint first = gl_WorkGroupID.x * WORDS * PATTERN_WORDS + gl_LocalInvocationID.x;

	for (uint i = 0; i < PATTERN_WORDS; i++)
		large[first + i * WORDS] = (first + i * WORDS) * PATTERN_STEP + 1;
}
