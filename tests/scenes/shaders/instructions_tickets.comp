#version 460
// glslang: -g --target-env vulkan1.2
#extension GL_GOOGLE_include_directive : require
#include "instructions.glsl"

// A thread's ticket depends on those before it, so one that runs alone gets another than it does on the GPU.
void main() {
    if (gl_WorkGroupID.x > 0u) return;
    uint ticket = atomicAdd(words[255], 1u) % 16u;
    put(ticket);
    put(gl_LocalInvocationIndex);
}
