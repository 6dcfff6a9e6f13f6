// Each invocation loads a word from an index that is itself loaded, as expert routing does.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "shape.h"

layout(local_size_x = WORDS) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) buffer Sink { uint sink[]; };

void main()
{
	sink[gl_GlobalInvocationID.x] = source[source[gl_GlobalInvocationID.x] % VECTOR];
}
