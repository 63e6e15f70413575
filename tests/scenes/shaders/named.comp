#version 450
// glslang: -gV
#extension GL_GOOGLE_include_directive : require
#include "named_part.glsl"

layout(local_size_x = 4) in;
layout(binding = 0) buffer Squares { uint squares[]; };

void main() {
    uint index = gl_GlobalInvocationID.x;
    squares[index] = square(index);
}
