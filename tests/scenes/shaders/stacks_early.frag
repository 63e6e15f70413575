#version 460
#extension GL_GOOGLE_include_directive : require
layout(early_fragment_tests) in;
#include "stacks_fragment.glsl"
