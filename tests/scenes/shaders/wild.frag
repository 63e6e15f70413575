#version 450
// glslang: -g --target-env vulkan1.2
#extension GL_EXT_buffer_reference_uvec2 : require

layout(buffer_reference, std430) readonly buffer Material {
    vec4 color;
};

layout(push_constant) uniform Quad {
    layout(offset = 16) uvec2 material;
} quad;

layout(location = 0) out vec4 result;

void main() {
    result = Material(quad.material).color;
}
