#version 450
// glslang: -g

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D scene;
layout(set = 1, binding = 0, rgba8) uniform writeonly image2D picture;

// It mirrors the picture, so that no pixel has its thread's id.
void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID);
    vec3 light = texelFetch(scene, at, 0).rgb;
    imageStore(picture, ivec2(imageSize(picture).x - 1 - at.x, at.y), vec4(light / (light + 1), 1));
}
