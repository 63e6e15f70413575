#version 450

layout(binding = 0) buffer Sums {
    uint sums[];
};

layout(push_constant) uniform Step {
    uint amount;
    uint slot;
};

void main() {
    atomicAdd(sums[slot], amount);
}
