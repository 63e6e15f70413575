#include "stacks.glsl"

#ifndef OUTPUT
#define OUTPUT vec4
#endif

layout(location = 0) flat in uint number;
#ifndef DEPTH_ONLY
layout(location = 0) out OUTPUT result;
#endif

void main() {
    Triangle triangle = triangles[draw.first + number];
    if (triangle.discarded != 0) {
        discard;
    }
#ifndef DEPTH_ONLY
    result = OUTPUT(triangle.color);
#endif
#ifdef WRITES_DEPTH
    gl_FragDepth = triangle.written_depth;
    gl_SampleMask[0] = int(triangle.written_mask);
#endif
#ifdef WRITES_STENCIL
    gl_FragStencilRefARB = int(triangle.written_stencil);
#endif
}
