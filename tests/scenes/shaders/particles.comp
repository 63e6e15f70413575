#version 450

struct Particle {
    vec3 position;
    uint id;
    vec2 speeds[2];
};

layout(binding = 0) uniform Settings {
    layout(row_major) mat2 turn;
    float step;
} settings;

layout(binding = 1) buffer Particles {
    uint frames;
    Particle particles[];
} all_particles;

void main() {
    uint index = gl_GlobalInvocationID.x;
    all_particles.particles[index] =
        Particle(vec3(index, settings.step, -1.5), index + 100, vec2[](settings.turn[0], settings.turn[1]));
    if (index == 0) {
        all_particles.frames += 1;
    }
}
