#version 450

layout(set = 0, binding = 0) uniform Scene {
    mat4 view;
    vec2 light_slope;
    float time;
} scene;

layout(push_constant) uniform Slab {
    vec4 edges;
    vec4 color;
    float height;
} slab;

void main() {
    const vec2 corners[6] = vec2[](vec2(0, 0), vec2(0, 1), vec2(1, 0), vec2(1, 0), vec2(0, 1), vec2(1, 1));
    vec2 place = mix(slab.edges.xy, slab.edges.zw, corners[gl_VertexIndex]);
    gl_Position = vec4((place + scene.light_slope * slab.height) * 0.5, 0.9 - slab.height, 1.0);
}
