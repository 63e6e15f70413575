#version 450
// glslang: -g

layout(push_constant) uniform Placement {
    vec2 shift;
    int generation;
} placement;

layout(location = 0) in vec2 position;
layout(location = 0) out vec2 uv;

void main() {
    // Only the author's source has this comment.
    uv = position;
    gl_Position = vec4(position + placement.shift, 0, placement.generation < 0 ? 1 : 2);
}
