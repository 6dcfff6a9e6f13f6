// Reads a buffer once. Each workgroup takes a run of its own, in which neighbors read neighbors.
#version 450

// As GROUP_BYTES in measure.c: 16 bytes for each read.
#define THREADS 256
#define READS 16

layout(local_size_x = THREADS) in;
layout(binding = 0) readonly restrict buffer Source { uvec4 source[]; };
layout(binding = 1) writeonly restrict buffer Sink { uint sink[]; };

void main()
{
	uint first = gl_WorkGroupID.x * THREADS * READS + gl_LocalInvocationID.x;
	uvec4 sum = uvec4(0);

	for (uint i = 0; i < READS; i++)
		sum += source[first + i * THREADS];
	// The buffer's content makes this false, which the compiler cannot know.
	if (sum.x + sum.y + sum.z + sum.w == 1)
		sink[gl_LocalInvocationID.x] = first;
}
