#version 450

// The last corner is behind the eye, so the triangle runs from three quarters of the way down to the bottom edge.
const vec3 CORNERS[3] = vec3[](vec3(-0.25, 0.5, 1), vec3(0.25, 0.5, 1), vec3(0, 0.5, -1));

void main() {
    vec3 corner = CORNERS[gl_VertexIndex];
    gl_Position = vec4(corner.xy, corner.z / 2, corner.z);
}
