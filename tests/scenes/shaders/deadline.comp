#version 450
#extension GL_ARB_shader_clock : require

layout(local_size_x = 1) in;

layout(push_constant) uniform Deadline {
    // Since the origin. Zero sets the origin.
    uint ticks;
    // A deadline that is further ahead than this has passed, and the clock has wrapped since.
    uint reach;
};

layout(binding = 0) buffer Origin {
    uint origin;
};

// Mesa 22 leaves the high word zero, so the clock wraps every 4.3 seconds.
uint now() {
    return clock2x32ARB().x;
}

void main() {
    if (ticks == 0) {
        origin = now();
    }
    while (origin + ticks - now() < reach) {
    }
}
