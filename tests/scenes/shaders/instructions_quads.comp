#version 460
// glslang: -g --target-env vulkan1.2
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_spirv_intrinsics : require
#define SQUARE
#include "instructions.glsl"

// DerivativeGroupQuadsKHR, which glslang knows only by NVIDIA's name for it.
spirv_execution_mode(extensions = ["SPV_KHR_compute_shader_derivatives"], capabilities = [5288, 51], 5289);
spirv_instruction(id = 210) float across(float value);
spirv_instruction(id = 211) float down(float value);
spirv_instruction(id = 212) float both(float value);

void main() {
    put(across(number(0))); put(down(number(1))); put(both(number(2))); put(gl_LocalInvocationIndex);
}
