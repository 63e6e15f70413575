#version 450

layout(binding = 0) uniform sampler2D source;
layout(location = 0) out uvec4 bits;

void main() {
    bits = floatBitsToUint(textureLod(source, fract(gl_FragCoord.xy / 8), 0));
}
