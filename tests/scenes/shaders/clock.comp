#version 450
#extension GL_ARB_shader_clock : require

layout(local_size_x = 1) in;

layout(binding = 0) buffer Readings {
    uvec2 reading;
};

void main() {
    reading = clock2x32ARB();
}
