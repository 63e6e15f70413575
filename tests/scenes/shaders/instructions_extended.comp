#version 460
// glslang: -g --target-env vulkan1.2
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_spirv_intrinsics : require
#include "instructions.glsl"

spirv_instruction(set = "GLSL.std.450", id = 79) float nmin(float a, float b);
spirv_instruction(set = "GLSL.std.450", id = 80) float nmax(float a, float b);
spirv_instruction(set = "GLSL.std.450", id = 81) float nclamp(float a, float b, float c);
spirv_instruction(set = "GLSL.std.450", id = 35) float modf_to(float a, spirv_by_reference float whole);
spirv_instruction(set = "GLSL.std.450", id = 51) float frexp_to(float a, spirv_by_reference int exponent);
struct Split { float fraction; float whole; };
spirv_instruction(set = "GLSL.std.450", id = 36) Split modf_both(float a);

void main() {
    float x = number(0), y = number(1), z = number(2), positive = abs(x) + 0.5, unit = x / 4.5;
    float nan = uintBitsToFloat(word(0) | 0x7fc00000u), whole;
    uint a = word(3), b = word(4);
    int i = int(a), j = int(b), exponent;
    put(sin(x)); put(cos(x)); put(tan(unit)); put(asin(unit)); put(acos(unit)); put(atan(x)); put(atan(y, x));
    put(sinh(x)); put(cosh(x)); put(tanh(x)); put(asinh(x)); put(acosh(positive + 1)); put(atanh(unit));
    put(round(x)); put(roundEven(x)); put(trunc(x)); put(abs(x)); put(sign(x)); put(floor(x)); put(ceil(x)); put(fract(x));
    put(radians(x)); put(degrees(x)); put(pow(positive, y)); put(exp(x)); put(log(positive + 1)); put(exp2(x));
    put(log2(positive + 1)); put(sqrt(positive)); put(inversesqrt(positive));
    put(modf_to(x, whole)); put(whole); put(modf_both(y).fraction); put(modf_both(y).whole);
    put(frexp(x, exponent)); put(exponent); put(frexp_to(y, exponent)); put(exponent); put(ldexp(x, i >> 28));
    put(min(x, y)); put(max(x, y)); put(clamp(x, -1, 2)); put(nmin(nan, x)); put(nmax(x, nan)); put(nclamp(x, -2, 1));
    put(mix(x, y, z)); put(step(x, y)); put(smoothstep(-3, 3, z)); put(fma(x, y, z));
    put(abs(i)); put(sign(i)); put(min(a, b)); put(max(a, b)); put(min(i, j)); put(max(i, j));
    put(clamp(a, 1u << 30, 3u << 30)); put(clamp(i, -(1 << 29), 1 << 29));
    put(findLSB(a << 5)); put(findMSB(a >> 7)); put(findMSB(i >> 9)); put(findLSB(a & b & ~a));

    vec4 u = vector(4), v = vector(8);
    put(packSnorm4x8(u)); put(packUnorm4x8(u)); put(packSnorm2x16(u.xy)); put(packUnorm2x16(u.xy)); put(packHalf2x16(u.xy));
    put(unpackSnorm4x8(a)); put(unpackUnorm4x8(a)); put(unpackSnorm2x16(a)); put(unpackUnorm2x16(a));
    put(unpackHalf2x16(a & 0xbfffbfffu | 0x04000400u)); put(unpackDouble2x32(-packDouble2x32(uvec2(a, b >> 2 | 1u << 21))));
    put(length(u)); put(distance(u, v)); put(cross(u.xyz, v.xyz)); put(normalize(u)); put(faceforward(u, v, vector(12)));
    put(reflect(u, v)); put(refract(normalize(u), normalize(v), positive / 2));
    mat4 square = mat4(u, v, vector(12), vector(0)) + mat4(20);
    put(determinant(square)); put(determinant(mat3(square))); put(determinant(mat2(square)));
    put(inverse(square)[1]); put(inverse(mat3(square))[2]); put(inverse(mat2(square))[0]);
}
