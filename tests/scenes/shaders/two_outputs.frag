#version 450

layout(push_constant) uniform Quad {
    vec4 corners;
    vec4 color;
} quad;

layout(location = 0) out vec4 painted;
layout(location = 1) out vec4 red;

void main() {
    painted = quad.color;
    red = vec4(1, 0, 0, 1);
}
