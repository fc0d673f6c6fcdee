#version 450
#extension GL_GOOGLE_include_directive : require
#include "churn.glsl"

layout(local_size_x = 8, local_size_y = 2, local_size_x_id = 0) in;
layout(binding = 0) buffer Particles { float positions[]; };

void main()
{
    positions[gl_LocalInvocationIndex] = churn(gl_GlobalInvocationID.x);
}
