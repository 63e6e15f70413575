// Two workgroups of 16 threads. Each has 16 random words, and room for 256 results.

#ifdef SQUARE
layout(local_size_x = 4, local_size_y = 4) in;
#else
layout(local_size_x = 16) in;
#endif
layout(binding = 0) readonly buffer Given { uint given[]; };
layout(binding = 1) buffer Floats { float floats[]; };
layout(binding = 2) buffer Words { uint words[]; };

uint thread = gl_WorkGroupID.x * 16 + gl_LocalInvocationIndex;
uint next_float = thread * 256;
uint next_word = thread * 256;

uint word(uint index) { return given[thread * 16 + index]; }
// From -4 to 4, in steps of 1/256, and never whole or a half.
float number(uint index) { return float(int((word(index) & 2047u) | 1u) - 1024) / 256.0; }
vec4 vector(uint index) { return vec4(number(index), number(index + 1), number(index + 2), number(index + 3)); }

void put(float value) { floats[next_float++] = value; }
void put(vec2 value) { put(value.x); put(value.y); }
void put(vec3 value) { put(value.xy); put(value.z); }
void put(vec4 value) { put(value.xy); put(value.zw); }
void put(uint value) { words[next_word++] = value; }
void put(int value) { put(uint(value)); }
void put(bool value) { put(value ? 1u : 0u); }
void put(uvec2 value) { put(value.x); put(value.y); }
