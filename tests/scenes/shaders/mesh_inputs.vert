#version 460
#extension GL_EXT_multiview : require

layout(location = 0) in vec4 tint;
layout(location = 1) in vec3 position;
layout(location = 2) in ivec2 cell;
layout(location = 3) in vec4 normal;
layout(location = 4) in float lift;
layout(location = 5) in uint team;

layout(location = 0) out vec4 color;
layout(location = 1) out Origin {
    flat ivec4 numbers;
    mat2 turn;
} origin;
layout(location = 4) flat out uint teams[2];

void main() {
    gl_Position = vec4(position.x, position.y + lift, position.z, 2);
    color = tint;
    origin.numbers = ivec4(gl_VertexIndex, gl_InstanceIndex, gl_BaseInstance, gl_DrawID * 10 + gl_ViewIndex);
    origin.turn = mat2(cell, normal.xy);
    teams = uint[](team, team + 1);
}
