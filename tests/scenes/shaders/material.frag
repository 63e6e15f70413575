#version 450

struct Light {
    vec3 direction;
    float strength;
};

layout(binding = 0) uniform Material {
    mat2 twist;
    vec4 tint;
    Light lights[2];
} material;

layout(binding = 1) uniform sampler2D albedo;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;

void main() {
    float light = material.lights[0].strength + material.lights[1].strength;
    result = texture(albedo, material.twist * uv) * material.tint * light;
}
