#version 450
layout(local_size_x = 64) in;
// Not declared readonly, as in many engines: only the code tells that it is never written.
layout(binding = 0) buffer Source { uint words[]; };
layout(binding = 1) buffer Result { uint sums[]; };
layout(push_constant) uniform Work { uint reads; };

void main() {
    uint count = uint(words.length()), sum = 0u;
    for (uint read = 0u; read < reads; read++)
        sum += words[(gl_GlobalInvocationID.x + read * (count / reads)) % count];
    atomicAdd(sums[gl_GlobalInvocationID.x % uint(sums.length())], sum);
}
