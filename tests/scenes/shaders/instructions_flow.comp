#version 460
// glslang: -g --target-env vulkan1.2
#extension GL_GOOGLE_include_directive : require
#include "instructions.glsl"

layout(constant_id = 0) const int COUNT = 5;
const int TWICE = COUNT * 2 + 1;

struct Item { vec2 place; int turns[3]; };
layout(binding = 0) readonly buffer Laid {
    layout(row_major) mat2x3 rows;
    mat3x2 columns;
    Item items[];
} laid;

int collatz(uint start, out uint peak) {
    peak = start;
    for (int turns = 0; ; turns++) {
        if (start <= 1u) return turns;
        start = start % 2u == 0u ? start / 2u : start * 3u + 1u;
        peak = max(peak, start);
    }
}

void swap(inout Item item) {
    item = Item(item.place.yx, int[](item.turns[2], item.turns[1], item.turns[0]));
}

void main() {
    uint peak;
    put(collatz(word(0) % 50u, peak)); put(peak);
    int sums[TWICE];
    for (int index = 0; index < TWICE; index++) {
        sums[index] = index;
        switch (word(index) % 5u) {
            case 0u: continue;
            case 1u: sums[index] += 10;
            case 3u: sums[index] *= 2; break;
            default: sums[index] = -1;
        }
        do { sums[index] += 3; } while (sums[index] < 8 && word(1) % 2u == 0u);
    }
    for (int index = 0; index < sums.length(); index++) put(sums[index]);
    Item item = laid.items[word(2) % 8u];
    swap(item);
    put(floatBitsToUint(item.place)); put(item.turns[0]); put(laid.items.length());
    mat2x3 rows = laid.rows;
    put(floatBitsToUint(rows[1].xz)); put(floatBitsToUint(laid.rows[0][2])); put(floatBitsToUint(laid.columns[2]));
    put(words[next_word - 1u] + 1u);
}
