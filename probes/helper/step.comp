// A minimal shader that depends on the previous dispatch, for measuring the time per dispatch.
#version 450

layout(local_size_x = 64) in;
layout(binding = 1) buffer Sink { uint sink[]; };

void main()
{
	sink[gl_LocalInvocationID.x] += 1;
}
