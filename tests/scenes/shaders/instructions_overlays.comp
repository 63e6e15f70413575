#version 460
// glslang: -g --target-env vulkan1.2
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shared_memory_block : require
#include "instructions.glsl"

shared Singles { uint singles[32]; };
shared Pairs { uvec2 pairs[16]; };

void main() {
    uint own = gl_LocalInvocationIndex;
    pairs[own] = uvec2(word(0), word(1));
    barrier();
    put(singles[own]); put(singles[31u - own]);
}
