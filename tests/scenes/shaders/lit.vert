#version 450
// glslang: -g

layout(push_constant) uniform Object {
    vec4 corners;
    vec4 normal;
} object;

layout(location = 0) out vec2 uv;
layout(location = 1) out vec3 normal;

const vec2 CORNERS[6] = vec2[](vec2(0, 0), vec2(0, 1), vec2(1, 0), vec2(1, 0), vec2(0, 1), vec2(1, 1));

void main() {
    uv = CORNERS[gl_VertexIndex];
    normal = object.normal.xyz;
    gl_Position = vec4(mix(object.corners.xy, object.corners.zw, uv), 0.5, 1);
}
