#version 450

layout(binding = 0) buffer Shared {
    uint padding[16384];
    uint inputs[3];
    uint sums[3];
};

layout(push_constant) uniform Frame {
    uint slot;
};

void main() {
    // This only takes time: a sine is never above 2.
    float wave = gl_GlobalInvocationID.x;
    for (uint turn = 0; turn < 20000; turn++) {
        wave = sin(wave + slot);
    }
    if (gl_GlobalInvocationID.x == 0 || wave > 2) {
        sums[slot] += inputs[slot];
    }
}
