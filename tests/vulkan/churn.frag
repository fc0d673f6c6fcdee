#version 450
layout(push_constant) uniform Settings { uint rounds; };
layout(location = 0) out vec4 color;

void main()
{
    uint value = uint(gl_FragCoord.x) * 4096 + uint(gl_FragCoord.y);
    for (uint i = 0; i < rounds; i++)
        value = (value ^ value >> 13) * 1664525 + i;
    color = unpackUnorm4x8(value);
}
