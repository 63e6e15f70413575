#version 450

layout(location = 0) out vec4 result;

void main() {
    gl_SampleMask[0] = 0;
    result = vec4(1);
}
