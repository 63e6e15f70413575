#version 450

layout(triangles) in;

layout(location = 0) in vec2 kept[];
layout(location = 0) out vec2 seed;

void main() {
    gl_Position = vec4(gl_TessCoord.xy / 4, 0.5, 1);
    seed = kept[0];
}
