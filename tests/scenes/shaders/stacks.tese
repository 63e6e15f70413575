#version 460
#extension GL_GOOGLE_include_directive : require
#include "stacks.glsl"

layout(triangles, cw) in;
layout(location = 0) in uint given[];
layout(location = 0) flat out uint number;

void main() {
    number = given[0];
    Triangle triangle = triangles[draw.first + given[0]];
    gl_Position = mat3x4(triangle.corners[0], triangle.corners[1], triangle.corners[2]) * gl_TessCoord;
    gl_ClipDistance[0] = triangle.clip_distance;
}
