#version 460
// glslang: --target-env vulkan1.2
#extension GL_EXT_ray_tracing : require

layout(constant_id = 0) const uint GROUP = 0;
layout(shaderRecordEXT) buffer Record { uint data; };
layout(location = 0) rayPayloadInEXT uvec2 seen;

void main() {
    seen = uvec2(data, GROUP);
}
