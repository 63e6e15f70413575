struct Triangle {
    vec4 corners[3];
    vec4 color;
    float clip_distance;
    float written_depth;
    uint discarded;
    uint written_mask;
    uint written_stencil;
};

layout(binding = 0) readonly buffer Triangles {
    Triangle triangles[];
};

layout(push_constant) uniform Draw {
    uint first;
    uint instances;
    uint primitives;
} draw;
