#version 460
#extension GL_GOOGLE_include_directive : require
#define WRITES_DEPTH
#include "stacks_fragment.glsl"
