// An indirect load, as in mixture-of-experts routing: each invocation reads an index from the
// buffer, then the word at that index.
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
