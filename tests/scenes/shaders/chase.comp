#version 450
// glslang: --target-env vulkan1.1
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require

layout(buffer_reference) buffer Node;
layout(buffer_reference, std430, buffer_reference_align = 8) buffer Node {
    Node next;
    uint value;
};

layout(buffer_reference, std430, buffer_reference_align = 8) buffer Results {
    uint total;
    uint points_back;
    Node last;
    uint sums[4];
};

layout(binding = 0) uniform Links {
    Node head;
} links;

layout(push_constant) uniform Outputs {
    Results results;
} outputs;

layout(local_size_x = 4) in;

void main() {
    Node last = links.head;
    uint sum = last.value;
    // The last node points at itself.
    while (uvec2(last.next) != uvec2(last)) {
        last = last.next;
        sum += last.value;
    }
    uint index = gl_LocalInvocationIndex;
    outputs.results.sums[index] = sum * (index + 1);
    atomicAdd(outputs.results.total, 1);
    if (index == 0) {
        outputs.results.points_back = uint(uvec2(outputs.results.last) == uvec2(last));
        outputs.results.last = last;
    }
}
