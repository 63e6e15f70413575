#version 450
#extension GL_EXT_multiview : require

layout(push_constant) uniform Quad {
    vec4 corners;
    vec4 color;
} quad;

layout(location = 0) out vec4 result;

void main() {
    result = quad.color + vec4(0, gl_ViewIndex * 10.0 / 255, 0, 0);
}
