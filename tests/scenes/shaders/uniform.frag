#version 450

layout(binding = 0) uniform Paint {
    vec4 color;
} paint;

layout(location = 0) out vec4 result;

void main() {
    result = paint.color;
}
