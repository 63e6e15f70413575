#version 450

layout(triangles) in;
layout(triangle_strip, max_vertices = 36) out;

layout(location = 0) in vec2 seed[];
layout(location = 0) out vec4 color;
layout(location = 1) out vec4 many[4];

// A strip with as many triangles as the instance's index.
void main() {
    for (int corner = 0; corner < int(seed[0].y) + 2; corner++) {
        gl_Position = vec4(corner / 2, corner % 2, 2, 4);
        color = vec4(seed[0], corner, 1);
        many = vec4[](vec4(0), vec4(1), vec4(2), vec4(corner));
        EmitVertex();
    }
}
