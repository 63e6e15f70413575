#version 460
// glslang: -g --target-env vulkan1.2
#extension GL_GOOGLE_include_directive : require
#include "instructions.glsl"

void main() {
    float unset, list[2] = float[](1, 2);
    float total = unset + 1;
    float root = sqrt(-abs(number(0)));
    uint far = given[100000 + word(0) % 2u];
    // The GPU's turn ends in a few milliseconds, but is more than the debugger's limit.
    for (uint turn = 0; turn < 40000u && gl_GlobalInvocationID.x == 1u; turn++) {
        far = far * 3u + word(turn % 16u) + word(turn % 7u) + word(turn % 5u) + word(turn % 3u);
    }
    put(far); put(isnan(root)); put(word(0) > ~0u ? total : list[1]);
}
