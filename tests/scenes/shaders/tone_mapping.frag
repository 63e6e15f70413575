#version 450
// glslang: -g

layout(binding = 0) uniform sampler2D scene;
layout(location = 0) out vec4 result;

// It mirrors the picture, so that a pixel does not come from the same place.
void main() {
    vec3 light = texture(scene, vec2(-gl_FragCoord.x, gl_FragCoord.y) / textureSize(scene, 0)).rgb;
    result = vec4(light / (light + 1), 1);
}
