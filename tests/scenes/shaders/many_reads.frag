#version 450

layout(binding = 0) uniform texture2D planes[3];
layout(binding = 1) uniform sampler samplers[5];
layout(binding = 2) uniform texture2DArray pile;
layout(binding = 3) uniform texture3D volume;
layout(binding = 4) uniform textureCube cube;
layout(location = 0) out vec4 result;

vec4 look(texture2D image, sampler with, vec2 at) {
    return texture(sampler2D(image, with), at);
}

// No sample falls on the edge between two texels, where a driver may take either.
void main() {
    vec2 at = gl_FragCoord.xy / 37.3 - 0.41;
    vec4 sum = vec4(0);
    for (int which = 0; which < 5; which++) {
        sum += look(planes[which % 2], samplers[which], at * (1 + which * 2));
    }
    sum += texture(sampler2D(planes[0], samplers[1]), at, 2.0);
    sum += textureLodOffset(sampler2D(planes[0], samplers[1]), at, 1.25, ivec2(2, -1));
    sum += textureGrad(sampler2D(planes[0], samplers[1]), at, vec2(0.25, 0), vec2(0, 0.25));
    sum += textureProj(sampler2D(planes[1], samplers[2]), vec3(at, 2));
    sum += texture(sampler2DArray(pile, samplers[1]), vec3(at, at.x * 3));
    sum += texture(sampler3D(volume, samplers[2]), vec3(at, at.x - at.y));
    sum += texture(samplerCube(cube, samplers[3]), vec3(at - 0.4, 0.45 - at.x * at.y * 1.5));
    sum += texelFetch(sampler2D(planes[1], samplers[0]), ivec2(gl_FragCoord.xy) / 8, 1);
    sum += textureGather(sampler2D(planes[0], samplers[0]), at, 0);
    sum += texelFetch(sampler2D(planes[0], samplers[0]), ivec2(16, 0), 0);
    sum += look(planes[2], samplers[0], at);
    result = sum / 16;
}
