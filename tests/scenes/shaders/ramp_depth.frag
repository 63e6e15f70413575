#version 450

layout(location = 0) out vec4 result;

void main() {
    if (gl_FragCoord.y < 8) {
        discard;
    }
    gl_FragDepth = gl_FragCoord.x / 64;
    result = vec4(1);
}
