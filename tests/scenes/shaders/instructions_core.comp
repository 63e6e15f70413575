#version 460
// glslang: -g --target-env vulkan1.2
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_spirv_intrinsics : require
#include "instructions.glsl"

spirv_instruction(id = 140) float remainder(float a, float b);
spirv_instruction(id = 138) int remainder(int a, int b);
spirv_instruction(id = 116) float quantised(float a);
spirv_instruction(id = 185) bool is_unordered_or_less(float a, float b);
spirv_instruction(id = 182) bool is_ordered_and_unequal(float a, float b);

void main() {
    float x = number(0), y = number(1), nan = uintBitsToFloat(word(0) | 0x7fc00000u);
    uint a = word(2), b = word(3), small = word(4) % 15u + 1u;
    int i = int(a), j = int(small);
    put(x + y); put(x - y); put(x * y); put(x / y); put(-x); put(mod(x, y)); put(remainder(x, y)); put(quantised(x * 4));
    put(a + b); put(a - b); put(a * b); put(a / small); put(a % small); put(-i); put(i / j); put((i & 0xffff) % j);
    put(remainder(i & 0xffff, j));
    put(a << small); put(a >> small); put(i >> j); put(a & b); put(a | b); put(a ^ b); put(~a);
    put(bitCount(a)); put(bitfieldReverse(a)); put(bitfieldExtract(a, j, 9)); put(bitfieldExtract(i, j, 9));
    put(bitfieldInsert(a, b, j, 7));
    uint high, low;
    int signed_high, signed_low;
    put(uaddCarry(a, b, high)); put(high); put(usubBorrow(a, b, high)); put(high);
    umulExtended(a, b, high, low); put(high); put(low);
    imulExtended(i, int(b), signed_high, signed_low); put(signed_high); put(signed_low);
    put(int(x * 100)); put(uint(abs(x) * 100)); put(float(i)); put(float(a)); put(floatBitsToUint(x));
    put(x < y); put(x <= y); put(x > y); put(x >= y); put(x == y); put(x != y);
    put(a < b); put(a <= b); put(a > b); put(a >= b); put(a == b); put(a != b);
    put(i < j); put(i <= j); put(i > j); put(i >= j);
    put(isnan(nan)); put(isinf(uintBitsToFloat(0x7f800000u >> (a & 1u))));
    put(is_unordered_or_less(nan, x)); put(is_ordered_and_unequal(nan, x));
    bool p = x > 0, q = y > 0;
    put(p && q); put(p || q); put(p ^^ q); put(p == q); put(!p);

    vec4 u = vector(4), v = vector(8);
    put(any(lessThan(u, v))); put(all(lessThan(u, v + 5))); put(mix(u, v, lessThan(u, v)));
    put(dot(u, v)); put(u * x); put(u.wzyx + v.xxyy); put((u + v)[a & 3u]);
    u[b & 3u] = x;
    mat2x4 tall = mat2x4(u, v);
    mat3x2 wide = mat3x2(vector(12).xy, vector(12).zw, vector(0).xy);
    put(tall * vec2(x, y)); put(u * tall); put((tall * wide)[2]); put(transpose(wide)[1]); put((tall * x)[1]);
    put(outerProduct(u.xyz, v.xy)[1]);
}
