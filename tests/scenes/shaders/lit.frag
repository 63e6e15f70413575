#version 450
// glslang: -g

layout(binding = 0) uniform sampler2D albedo;
layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec4 result;

void main() {
    float light = 3.0 * abs(normalize(normal).z);
    result = vec4(texture(albedo, uv).rgb * light, 1);
}
