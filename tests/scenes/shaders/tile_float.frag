#version 450

layout(binding = 0) uniform sampler2D source;
layout(location = 0) out uvec4 bits;

void main() {
    // The centre of an odd pixel may lie exactly between two samples of chroma.
    bits = floatBitsToUint(textureLod(source, fract((gl_FragCoord.xy - 0.25) / 8), 0));
}
