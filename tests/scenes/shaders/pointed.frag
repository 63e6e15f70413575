#version 450
// glslang: --target-env vulkan1.2
#extension GL_EXT_buffer_reference : require

layout(buffer_reference, std430) readonly buffer Shape {
    vec4 color;
};

layout(push_constant) uniform Pointers {
    Shape shape;
} pointers;

layout(location = 0) out vec4 result;

void main() {
    result = pointers.shape.color;
}
