#version 460
// glslang: -g --target-env vulkan1.2
#extension GL_KHR_shader_subgroup_vote : require

layout(binding = 0) buffer Marks { uint last; uint own[]; } marks;
layout(location = 0) out vec4 color;

void main() {
    uint pixel = uint(gl_FragCoord.y) * 64u + uint(gl_FragCoord.x);
    marks.own[pixel] = 3u * pixel + 1u;
    if (pixel % 64u == 7u) marks.last = pixel;
    color = vec4(1.0);
    if (pixel >= 32u * 64u) color.r = subgroupAll(pixel < 4096u) ? 0.0 : 0.5;
}
