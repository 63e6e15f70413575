#version 450

layout(binding = 0) uniform sampler2D source;
layout(location = 0) out vec4 result;

void main() {
    result = textureLod(source, gl_FragCoord.xy / 64, 0);
}
