#version 450
// glslang: --target-env vulkan1.2
#extension GL_EXT_buffer_reference : require

layout(buffer_reference, std430) readonly buffer Shape {
    vec4 color;
    layout(row_major) mat4 placement;
    vec2 corners[6];
};

layout(push_constant) uniform Pointers {
    Shape shape;
} pointers;

void main() {
    vec2 corner = pointers.shape.corners[gl_VertexIndex];
    gl_Position = pointers.shape.placement * vec4(corner, 0.5, 1) + pointers.shape.placement[3] * vec4(1, 1, 0, 0);
}
