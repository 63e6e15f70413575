#version 460
// glslang: -g --target-env vulkan1.2
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_quad : require
#include "instructions.glsl"

shared uint tile[16];
shared uint total, least, most, all_bits, any_bits, odd_bits, latch;
shared int signed_least;

void main() {
    uint own = gl_LocalInvocationIndex, a = word(0);
    if (own == 0u) {
        total = most = any_bits = odd_bits = latch = 0u;
        least = all_bits = ~0u;
        signed_least = 0;
    }
    tile[own] = a;
    barrier();
    atomicAdd(total, a); atomicMin(least, a); atomicMax(most, a); atomicAnd(all_bits, a | 0xf0f0u);
    atomicOr(any_bits, a & word(1) & word(2)); atomicXor(odd_bits, a); atomicMin(signed_least, int(a));
    atomicCompSwap(latch, 0u, 7u);
    for (uint reach = 8u; reach > 0u; reach /= 2u) {
        if (own < reach) tile[own] += tile[own + reach];
        barrier();
    }
    put(tile[0]); put(tile[own]); put(total); put(least); put(most); put(all_bits); put(any_bits); put(odd_bits);
    put(signed_least); put(latch);
    words[next_word] = a;
    uint old = atomicExchange(words[next_word], 5u);
    next_word++;
    put(old);

    bool is_odd = a % 2u == 1u;
    uvec4 odd = subgroupBallot(is_odd);
    put(gl_SubgroupInvocationID); put(gl_SubgroupID); put(gl_SubgroupLtMask.x); put(gl_SubgroupEqMask.x);
    put(subgroupElect()); put(subgroupAll(is_odd)); put(subgroupAny(is_odd)); put(subgroupAllEqual(gl_WorkGroupID.x));
    put(odd.x); put(subgroupInverseBallot(odd)); put(subgroupBallotBitExtract(odd, 2u)); put(subgroupBallotBitCount(odd));
    put(subgroupBallotInclusiveBitCount(odd)); put(subgroupBallotExclusiveBitCount(odd));
    put(subgroupBallotFindLSB(odd | 8u)); put(subgroupBallotFindMSB(uvec4(odd.x | 1u, 0, 0, 0)));
    put(subgroupBroadcast(a, 3u)); put(subgroupShuffle(a, word(1) % 4u)); put(subgroupShuffleXor(a, 1u));
    uint above = subgroupShuffleDown(a, 1u), below = subgroupShuffleUp(a, 1u);
    put(gl_SubgroupInvocationID % 4u == 0u ? above : below);
    put(subgroupQuadBroadcast(a, 2u)); put(subgroupQuadSwapHorizontal(a)); put(subgroupQuadSwapVertical(a));
    put(subgroupQuadSwapDiagonal(a));
    put(subgroupAdd(a)); put(subgroupMul(a | 1u)); put(subgroupMin(a)); put(subgroupMax(int(a))); put(subgroupAnd(a | 0xff00u));
    put(subgroupOr(a & word(3))); put(subgroupXor(a)); put(subgroupInclusiveAdd(a)); put(subgroupExclusiveAdd(a));
    put(subgroupExclusiveMin(int(a))); put(subgroupAdd(vector(4).xy)); put(subgroupMax(number(5)));
    // Only some lanes take part in these.
    uint sum = 0u;
    for (uint turn = 0u; turn < word(6) % 4u; turn++) {
        sum += is_odd ? subgroupAdd(a) : subgroupBroadcastFirst(a);
    }
    put(sum); put(subgroupAdd(sum));
}
