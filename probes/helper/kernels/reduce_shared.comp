// Each workgroup sums one row, by a tree reduction in shared memory.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "shape.h"

layout(local_size_x = WORDS) in;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) buffer Sink { int sink[]; };

shared float parts[WORDS];

void main()
{
	uint i = gl_LocalInvocationID.x;

	parts[i] = source[gl_GlobalInvocationID.x];
	for (uint half_size = WORDS / 2; half_size > 0; half_size /= 2) {
		barrier();
		if (i < half_size)
			parts[i] += parts[i + half_size];
	}
	if (i == 0)
		sink[gl_WorkGroupID.x] = int(parts[0]);
}
