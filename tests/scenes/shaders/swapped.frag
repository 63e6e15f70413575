#version 450

layout(push_constant) uniform Quad {
    vec4 corners;
    vec4 color;
} quad;

layout(location = 0) out vec4 result;

void main() {
    result = quad.color.bgra;
}
