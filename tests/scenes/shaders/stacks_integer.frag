#version 460
#extension GL_GOOGLE_include_directive : require
#define OUTPUT uvec4
#include "stacks_fragment.glsl"
