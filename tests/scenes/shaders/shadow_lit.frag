#version 450

layout(set = 0, binding = 1) uniform sampler2D shadow_map;
layout(set = 0, binding = 2) uniform sampler2D albedo;

layout(location = 0) in vec2 place;
layout(location = 1) in vec3 from_light;
layout(location = 2) in vec4 tint;
layout(location = 0) out vec4 color;

void main() {
    float light = texture(shadow_map, from_light.xy).r + 0.05 < from_light.z ? 0.35 : 1.0;
    color = vec4(texture(albedo, place * 0.5 + 0.5).rgb * tint.rgb * light, 1.0);
}
