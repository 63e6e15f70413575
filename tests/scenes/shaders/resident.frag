#version 450
#extension GL_ARB_sparse_texture2 : require

layout(push_constant) uniform Quad {
    vec4 corners;
    vec4 color;
} quad;

layout(binding = 0) uniform sampler2D tiled;
layout(location = 0) out vec4 result;

void main() {
    vec4 texel;
    bool is_resident = sparseTexelsResidentARB(sparseTexelFetchARB(tiled, ivec2(gl_FragCoord.xy) * 4, 0, texel));
    result = is_resident ? texel : quad.color;
}
