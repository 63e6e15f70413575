#version 450
#extension GL_EXT_nonuniform_qualifier : require

layout(push_constant) uniform Quad {
    layout(offset = 40) uint element;
} quad;

layout(binding = 0) readonly buffer Paint {
    vec4 color;
} paints[];

layout(location = 0) out vec4 result;

void main() {
    result = paints[quad.element].color;
}
