#version 450

layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Packed {
    uint inverted[];
};

layout(binding = 1) writeonly buffer Commands {
    uint words[];
};

void main() {
    words[gl_GlobalInvocationID.x] = ~inverted[gl_GlobalInvocationID.x];
}
