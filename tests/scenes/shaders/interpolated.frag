#version 450

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;

void main() {
    result = vec4(interpolateAtOffset(uv, vec2(0.25, -0.125)), interpolateAtCentroid(uv).x, interpolateAtSample(uv, 0).y);
}
