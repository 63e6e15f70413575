#version 450

layout(location = 0) out vec2 seed;

void main() {
    seed = vec2(gl_VertexIndex, gl_InstanceIndex);
}
