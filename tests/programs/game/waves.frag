#version 450
#extension GL_GOOGLE_include_directive : require
#include "churn.glsl"

layout(location = 0) out vec4 color;

void main()
{
    color = vec4(churn(gl_FragCoord.x * gl_FragCoord.y)); // </pre><img src=x onerror=alert(1)>
}
