#version 450

// Red, with an alpha of zero.
layout(location = 0) out vec4 result;

void main() {
    result = vec4(1, 0, 0, 0);
}
