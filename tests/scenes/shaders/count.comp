#version 450

layout(local_size_x = 16) in;

layout(binding = 0) buffer Counters {
    uint counters[];
};

void main() {
    counters[gl_GlobalInvocationID.x] += gl_GlobalInvocationID.x;
}
