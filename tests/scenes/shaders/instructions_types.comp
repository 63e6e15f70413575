#version 460
// glslang: -g --target-env vulkan1.2
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#include "instructions.glsl"

void main() {
    uint8_t byte = uint8_t(word(0));
    int8_t tiny = int8_t(word(1));
    uint16_t narrow = uint16_t(word(2));
    int16_t brief = int16_t(word(3));
    uint64_t wide = pack64(uvec2(word(4), word(5)));
    int64_t great = int64_t(wide) >> 3;
    put(uint(byte * byte + uint8_t(200))); put(int(tiny >> 2)); put(int(-tiny)); put(uint(narrow << 3)); put(int(brief / int16_t(7)));
    put(pack32(u8vec4(byte, tiny, narrow, brief))); put(uint(unpack16(word(6)).y)); put(tiny < brief);
    put(unpack32(wide * wide)); put(unpack32(wide / 12345ul)); put(unpack32(uint64_t(great - int64_t(tiny)))); put(great < 0l);
    put(float(great)); put(unpack32(uint64_t(int64_t(number(0) * 1e12))));
    // It has more bits than a float, and few enough that no result is rounded.
    double x = double(number(1)) + 1.0lf / 1073741824.0lf, y = double(number(2));
    put(unpackDouble2x32(x + y)); put(unpackDouble2x32(x * y)); put(float(sqrt(abs(x)))); put(float(floor(x))); put(x < y);
    float16_t h = float16_t(number(3)), k = float16_t(number(4));
    put(float(h * k)); put(float(h + k)); put(uint(float16BitsToUint16(-h))); put(h < k); put(int(h));
}
