#version 450

layout(binding = 0) uniform sampler2D plane;
layout(binding = 1) uniform sampler1D line;
layout(binding = 2) uniform sampler2DArray pile;
layout(binding = 3) uniform sampler3D volume;
layout(binding = 4) uniform samplerCubeArray cubes;
layout(binding = 5) uniform sampler2DShadow shadow;
layout(binding = 6) uniform sampler2DMS samples;
layout(binding = 7, rgba8i) uniform readonly iimage2D stored;
layout(binding = 8) uniform usamplerBuffer texels;
layout(binding = 9, r32ui) uniform readonly uimageBuffer stored_texels;
layout(binding = 10) readonly buffer Counting {
    uint words[];
} counting;
layout(location = 0) out vec4 result;

const ivec2 APART[4] = {{-3, 1}, {2, 2}, {0, -4}, {5, 0}};

vec4 read(int which, vec2 at, ivec2 pixel) {
    switch (which) {
    case 0: return texture(plane, at * 5);
    case 1: return texture(plane, at, 1.5);
    case 2: return textureLod(plane, at, 2.25);
    case 3: return textureGrad(plane, at, vec2(0.25, 0), vec2(0, 0.2));
    case 4: return textureOffset(plane, at * 3, ivec2(-2, 3));
    case 5: return textureProj(plane, vec3(at * 7, 2));
    case 6: return textureProjLod(plane, vec4(at, 9, 2), 1);
    case 7: return texelFetchOffset(plane, pixel / 16, 1, ivec2(3, 1));
    case 8: return textureGather(plane, at, 2);
    case 9: return textureGatherOffset(plane, at, pixel / 16, 1);
    case 10: return textureGatherOffsets(plane, at, APART);
    case 11: return vec4(textureSize(plane, 2), textureQueryLevels(plane), textureSamples(samples));
    case 12: return vec4(textureQueryLod(plane, at * 9), textureSize(samples));
    case 13: return textureLodOffset(line, at.y, 0, -3);
    case 14: return texture(pile, vec3(at, at.y * 2));
    case 15: return textureGradOffset(volume, vec3(at, at.y), vec3(0.1), vec3(0.2), ivec3(1, -1, 2));
    case 16: return texture(cubes, vec4(at - 0.6, 0.3, pixel.y / 32));
    case 17: return vec4(textureSize(cubes, 0), textureSize(line, 0));
    case 18: return vec4(texture(shadow, vec3(at, at.y / 2)), textureLod(shadow, vec3(at, at.y), 0), 0, 0);
    case 19: return textureGather(shadow, at, at.y / 2) + textureProj(shadow, vec4(at, at.y, 2));
    case 20: return texelFetch(samples, pixel / 16, pixel.y % 4);
    case 21: return imageLoad(stored, pixel / 16) + ivec4(imageSize(stored), 0, 0);
    case 22: return vec4(texelFetch(texels, pixel.y).r, imageLoad(stored_texels, pixel.y).r, textureSize(texels), 0);
    case 23: return vec4(counting.words[0], counting.words[pixel.y * 300], counting.words.length(), 0);
    case 24: return texelFetch(plane, ivec2(16, 3), 0);
    case 25: return texelFetch(texels, 64);
    default: return vec4(0);
    }
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    result = read(pixel.x / 2, gl_FragCoord.xy / 37.3 - 0.21, pixel);
}
