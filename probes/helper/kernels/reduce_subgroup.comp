// Each workgroup sums one row. Its subgroups, of whatever size, each add their part to the result.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#include "shape.h"

layout(local_size_x = WORDS) in;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) buffer Sink { int sink[]; };

void main()
{
	float part = subgroupAdd(source[gl_GlobalInvocationID.x]);

	if (subgroupElect())
		atomicAdd(sink[gl_WorkGroupID.x], int(part));
}
