#version 460
#extension GL_GOOGLE_include_directive : require
#define DEPTH_ONLY
#include "stacks_fragment.glsl"
