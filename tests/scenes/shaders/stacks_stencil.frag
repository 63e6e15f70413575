#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_ARB_shader_stencil_export : require
#define WRITES_STENCIL
#include "stacks_fragment.glsl"
