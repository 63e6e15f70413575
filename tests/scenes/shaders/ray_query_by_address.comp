#version 460
// glslang: --target-env vulkan1.2
#extension GL_EXT_ray_query : require

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) buffer Picture { uint texels[]; };
layout(push_constant) uniform Worlds { uvec2 worlds[2]; };

uint seen_in(uvec2 world) {
    rayQueryEXT query;
    vec3 origin = vec3(vec2(gl_GlobalInvocationID.xy) + vec2(0.25, 0.5), -1);
    rayQueryInitializeEXT(query, accelerationStructureEXT(world), gl_RayFlagsOpaqueEXT, 0xff,
        origin, 0, vec3(0, 0, 1), 10);
    while (rayQueryProceedEXT(query)) {
        rayQueryGenerateIntersectionEXT(query, 1);
    }
    bool misses = rayQueryGetIntersectionTypeEXT(query, true) == gl_RayQueryCommittedIntersectionNoneEXT;
    return misses ? 0 : rayQueryGetIntersectionInstanceCustomIndexEXT(query, true);
}

void main() {
    uint at = gl_GlobalInvocationID.y * 64 + gl_GlobalInvocationID.x;
    texels[at] = 0xff000000 | seen_in(worlds[1]) << 8 | seen_in(worlds[0]);
}
