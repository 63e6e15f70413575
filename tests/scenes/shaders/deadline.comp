#version 450
#extension GL_ARB_shader_clock : require

layout(local_size_x = 1) in;

layout(push_constant) uniform Deadline {
    // Since the origin. A negative one sets the origin.
    float ticks;
};

layout(binding = 0) buffer Origin {
    uvec2 origin;
};

float elapsed() {
    vec2 now = vec2(clock2x32ARB()), then = vec2(origin);
    return (now.y - then.y) * 4294967296.0 + (now.x - then.x);
}

void main() {
    if (ticks < 0) {
        origin = clock2x32ARB();
    }
    while (elapsed() < ticks) {
    }
}
