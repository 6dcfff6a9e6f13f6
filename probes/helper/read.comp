// Reads a buffer once. Each workgroup reads one contiguous block, and adjacent invocations read
// adjacent elements.
#version 450

// THREADS * READS * 16 bytes must equal GROUP_BYTES in measure.c.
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
	// Never true for the buffer's content, but keeps the compiler from removing the reads.
	if (sum.x + sum.y + sum.z + sum.w == 1)
		sink[gl_LocalInvocationID.x] = first;
}
