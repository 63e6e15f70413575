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

layout(location = 0) out vec2 place;
layout(location = 1) out vec3 from_light;
layout(location = 2) out vec4 tint;

void main() {
    const vec2 corners[6] = vec2[](vec2(0, 0), vec2(0, 1), vec2(1, 0), vec2(1, 0), vec2(0, 1), vec2(1, 1));
    place = mix(slab.edges.xy, slab.edges.zw, corners[gl_VertexIndex]);
    from_light = vec3((place + scene.light_slope * slab.height) * 0.25 + 0.5, 0.9 - slab.height);
    tint = slab.color;
    gl_Position = scene.view * vec4(place, 0.0, 1.0);
}
