#version 460
#extension GL_GOOGLE_include_directive : require
#include "stacks.glsl"

layout(triangles, invocations = 2) in;
layout(triangle_strip, max_vertices = 6) out;
layout(location = 0) flat in uint given[];
layout(location = 0) flat out uint number;

// Each primitive becomes four.
void main() {
    for (uint part = 0; part < 2; part++) {
        uint own = given[0] * 4 + gl_InvocationID * 2 + part;
        for (uint corner = 0; corner < 3; corner++) {
            number = own;
            gl_Position = triangles[draw.first + own].corners[corner];
            gl_ClipDistance[0] = triangles[draw.first + own].clip_distance;
            EmitVertex();
        }
        EndPrimitive();
    }
}
