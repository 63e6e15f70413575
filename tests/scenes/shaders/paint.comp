#version 450

layout(push_constant) uniform Quad {
    vec4 corners;
    vec4 color;
} quad;

layout(binding = 0) buffer Paint {
    vec4 color;
} paint;

void main() {
    paint.color = quad.color;
}
