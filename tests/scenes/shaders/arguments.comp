#version 450

layout(binding = 0) buffer Arguments {
    uvec4 draws[4];
    uint count;
    uint frame;
};

// The first two draws share a quad, differently from frame to frame. The count takes the third and not the fourth.
void main() {
    uint first = frame % 2 * 3;
    draws = uvec4[](uvec4(3, 1, first, 0), uvec4(3, 1, 3 - first, 0), uvec4(6, 1, 6, 0), uvec4(6, 1, 12, 0));
    count = 1;
    frame++;
}
