#version 450
layout(local_size_x = 64) in;
layout(push_constant) uniform Settings { uint rounds; };
layout(binding = 0) buffer Data { uvec4 groups; uint values[1024]; };

// With no rounds, it makes the next indirect dispatch four times as large.
void main()
{
    uint id = gl_GlobalInvocationID.x, value = id;
    for (uint i = 0; i < rounds; i++)
        value = (value ^ value >> 13) * 1664525 + i;
    if (rounds != 0)
        atomicAdd(values[id % 1024], value);
    else if (id == 0)
        groups.x *= 4;
}
