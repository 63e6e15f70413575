#version 460
#extension GL_GOOGLE_include_directive : require
#include "stacks.glsl"

layout(location = 0) flat out uint number;

void main() {
    number = (gl_DrawID * draw.instances + gl_InstanceIndex) * draw.primitives + gl_VertexIndex / 3;
    gl_Position = triangles[draw.first + number].corners[gl_VertexIndex % 3];
    gl_ClipDistance[0] = triangles[draw.first + number].clip_distance;
}
