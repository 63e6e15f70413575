#version 450

layout(input_attachment_index = 1, binding = 0) uniform subpassInput source;
layout(location = 0) out vec4 result;

void main() {
    result = subpassLoad(source);
}
