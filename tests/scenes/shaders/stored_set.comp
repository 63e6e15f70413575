#version 450

layout(binding = 0) buffer Sums {
    uint first;
} sums;
layout(binding = 1, r32ui) uniform uimageBuffer texels;
layout(binding = 2, r32ui) uniform uimage2D marks;

void main() {
    sums.first += 1;
    imageStore(texels, 0, imageLoad(texels, 0) + 2);
    imageStore(marks, ivec2(0), imageLoad(marks, ivec2(0)) + 3);
}
