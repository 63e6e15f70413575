#version 450

layout(binding = 0, rg32ui) writeonly uniform uimage2D blocks;

layout(push_constant) uniform Block {
    uvec2 block;
};

void main() {
    imageStore(blocks, ivec2(gl_GlobalInvocationID.xy), uvec4(block, 0, 0));
}
