// Three frames of draws whose shaders the debugger is tried on, each in a debug group. The window is 64 by 64.
#include "window.h"

enum { FRAMES = 3 };

// Instance 1 covers the window, with w of 1 on the left and 3 on the right. Instance 0 lies outside.
static const char LIT_VERTEX[] =
    "#version 330 core\n"
    "layout(location = 5) in vec2 corner;\n"
    "layout(location = 2) in float shift;\n"
    "layout(location = 7) in vec4 constant;\n"
    "layout(std140) uniform Camera { float depths[2]; };\n"
    "out float unread;\n"
    "out Surface { vec2 uv; noperspective float across; } surface;\n"
    "flat out ivec2 ids;\n"
    "out vec4 given;\n"
    "void main() {\n"
    "    float w = corner.x + 2.0;\n"
    "    surface.uv = corner * 0.5 + 0.5;\n"
    "    surface.across = corner.x * 0.5 + 0.5;\n"
    "    ids = ivec2(gl_VertexID, gl_InstanceID);\n"
    "    given = constant;\n"
    "    unread = 7.0 * corner.y;\n"
    "    gl_Position = vec4(corner.x + shift, corner.y, depths[1], 1.0) * w;\n"
    "}\n";

static const char LIT_FRAGMENT[] =
    "#version 330 core\n"
    "struct Light { vec3 colour; float power[2]; };\n"
    "struct Material { sampler2D map; bool is_on; };\n"
    "uniform Light lights[2];\n"
    "uniform Material material;\n"
    "uniform sampler2D layers[2];\n"
    "uniform mat2x3 turn;\n"
    "layout(std140) uniform Fog { float spaced[1]; vec4 fog; };\n"
    "uniform Tint { float unused[2]; vec4 colour; } tint;\n"
    "in vec4 given;\n"
    "flat in ivec2 ids;\n"
    "in Surface { vec2 uv; noperspective float across; } at;\n"
    "out vec4 colour;\n"
    "void main() {\n"
    "    vec3 sum = turn * at.uv;\n"
    "    for (int i = 0; i < 2; i++) {\n"
    "        sum += lights[i].colour * lights[i].power[1];\n"
    "    }\n"
    "    vec3 texels = vec3(texture(layers[0], at.uv).r, texture(layers[1], at.uv).r, texture(material.map, at.uv).r);\n"
    "    float rise = dFdy(gl_FragCoord.y) * (gl_FrontFacing && material.is_on ? 1.0 : 0.0);\n"
    "    vec3 place = vec3(gl_FragCoord.y / 64.0, gl_FragCoord.z, at.across) + vec3(ids, rise) / 16.0;\n"
    "    colour = vec4(sum + texels + place + given.rgb + fog.rgb + tint.colour.rgb, 5.0) / 5.0;\n"
    "}\n";

static const char ES_VERTEX[] =
    "#version 300 es\n"
    "layout(location = 5) in vec2 corner;\n"
    "out vec2 uv;\n"
    "void main() { uv = corner * 0.5 + 0.5; gl_Position = vec4(corner, 0.0, 1.0); }\n";

static const char ES_FRAGMENT[] =
    "#version 300 es\n"
    "precision highp float;\n"
    "uniform float gain;\n"
    "in vec2 uv;\n"
    "out vec4 colour;\n"
    "void main() {\n"
    "#if __VERSION__ == 300 && defined(GL_ES)\n"
    "    float red = gain * uv.x;\n"
    "#endif\n"
    "    colour = vec4(red, gl_FragCoord.y / 64.0, dFdy(uv.y) * 32.0, 1.0);\n"
    "    if (uv.x > 0.9 && uv.y < 0.1)\n"
    "        colour.a = 0.5;\n"
    "}\n";

static const char OLD_VERTEX[] = "#version 120\nattribute vec2 corner;\nvoid main() { gl_Position = vec4(corner, 0, 1); }\n";
static const char OLD_FRAGMENT[] = "#version 120\nuniform vec4 paint;\nvoid main() { gl_FragColor = paint; }\n";

static const char POINT_VERTEX[] =
    "#version 330 core\n"
    "out float size;\n"
    "void main() { size = 0.5 + float(gl_VertexID); gl_Position = vec4(0.0, 0.0, 0.0, 1.0); }\n";

// One point becomes the middle quarter of the target.
static const char POINT_GEOMETRY[] =
    "#version 330 core\n"
    "layout(points) in;\n"
    "layout(triangle_strip, max_vertices = 4) out;\n"
    "in float size[];\n"
    "out vec2 uv;\n"
    "void main() {\n"
    "    for (int i = 0; i < 4; i++) {\n"
    "        uv = vec2(i % 2, i / 2) * 2.0 * size[0];\n"
    "        gl_Position = gl_in[0].gl_Position + vec4((uv * 2.0 - 1.0) * size[0], 0.0, 0.0);\n"
    "        EmitVertex();\n"
    "    }\n"
    "}\n";

static const char POINT_FRAGMENT[] =
    "#version 330 core\n"
    "in vec2 uv;\n"
    "out vec4 colour;\n"
    "void main() {\n"
    "    colour = vec4(uv, 0.0, 1.0);\n"
    "}\n";

static const char PATCH_CONTROL[] =
    "#version 400 core\n"
    "layout(vertices = 1) out;\n"
    "in float size[];\n"
    "patch out float reach;\n"
    "void main() {\n"
    "    reach = size[0] / 2.0;\n"
    "    for (int i = 0; i < 4; i++) gl_TessLevelOuter[i] = gl_TessLevelInner[i / 2] = 2.0;\n"
    "}\n";

// The same point becomes the middle sixteenth.
static const char PATCH_EVALUATION[] =
    "#version 400 core\n"
    "layout(quads) in;\n"
    "patch in float reach;\n"
    "out vec2 uv;\n"
    "void main() {\n"
    "    uv = gl_TessCoord.xy;\n"
    "    gl_Position = vec4((uv * 2.0 - 1.0) * reach, 0.0, 1.0);\n"
    "}\n";

static const char COMPUTE[] =
    "#version 430 core\n"
    "layout(local_size_x = 4) in;\n"
    "layout(std430, binding = 3) buffer Results { uint results[]; };\n"
    "layout(std430, binding = 1) buffer Steps { uint steps[]; };\n"
    "uniform uint scale;\n"
    "void main() {\n"
    "    uint own = steps[gl_GlobalInvocationID.x];\n"
    "    results[gl_GlobalInvocationID.x] = own * scale;\n"
    "}\n";

typedef struct {
    const char *vertex, *control, *evaluation, *geometry, *fragment, *compute;
} Sources;

static GLuint link_stages(const char *label, Sources given) {
    const char *texts[] = {given.vertex, given.control, given.evaluation, given.geometry, given.fragment, given.compute};
    GLenum stages[] = {GL_VERTEX_SHADER,   GL_TESS_CONTROL_SHADER, GL_TESS_EVALUATION_SHADER,
                       GL_GEOMETRY_SHADER, GL_FRAGMENT_SHADER,     GL_COMPUTE_SHADER};
    GLuint program = glCreateProgram();
    for (int i = 0; i < 6; i++) {
        if (!texts[i]) continue;
        GLuint shader = glCreateShader(stages[i]);
        glShaderSource(shader, 1, &texts[i], NULL);
        glCompileShader(shader);
        glAttachShader(program, shader);
        glDeleteShader(shader);
    }
    glBindAttribLocation(program, 5, "corner");
    glLinkProgram(program);
    glObjectLabel(GL_PROGRAM, program, -1, label);
    GLint linked;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (!linked) errx(1, "%s does not link", label);
    glUseProgram(program);
    return program;
}

static GLuint make_buffer(GLenum target, size_t size, const void *data) {
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(target, buffer);
    glBufferData(target, (GLsizeiptr)size, data, GL_STATIC_DRAW);
    return buffer;
}

static void make_texture(GLuint unit, const GLubyte *texel) {
    GLuint texture;
    glGenTextures(1, &texture);
    glActiveTexture(GL_TEXTURE0 + unit);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 1, 1);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, texel);
}

static GLuint make_lit(void) {
    GLuint lit = link_stages("lit", (Sources){.vertex = LIT_VERTEX, .fragment = LIT_FRAGMENT});
    glUniform3f(glGetUniformLocation(lit, "lights[0].colour"), 0.5f, 0.25f, 0.0f);
    glUniform3f(glGetUniformLocation(lit, "lights[1].colour"), 0.0f, 0.25f, 1.0f);
    glUniform1fv(glGetUniformLocation(lit, "lights[0].power"), 2, (GLfloat[]){9.0f, 0.5f});
    glUniform1fv(glGetUniformLocation(lit, "lights[1].power"), 2, (GLfloat[]){9.0f, 0.25f});
    glUniformMatrix2x3fv(glGetUniformLocation(lit, "turn"), 1, GL_FALSE, (GLfloat[]){1, 0, 0.5f, 0, 1, 0.25f});
    glUniform1i(glGetUniformLocation(lit, "material.is_on"), 1);
    glUniform1i(glGetUniformLocation(lit, "material.map"), 1);
    glUniform1iv(glGetUniformLocation(lit, "layers"), 2, (GLint[]){6, 3});
    make_texture(6, (GLubyte[]){51, 0, 0, 255});
    make_texture(3, (GLubyte[]){102, 0, 0, 255});
    make_texture(1, (GLubyte[]){153, 0, 0, 255});

    // Fog and Tint share a buffer. Tint has the driver's own layout, which is std430 with Zink.
    GLfloat blocks[72] = {[4] = 0.125f, [5] = 0.25f, [68] = 0.5f, [70] = 0.75f};
    GLuint shared = make_buffer(GL_UNIFORM_BUFFER, sizeof blocks, blocks);
    glBindBufferRange(GL_UNIFORM_BUFFER, 4, shared, 0, 32);
    glBindBufferRange(GL_UNIFORM_BUFFER, 1, shared, 256, 32);
    glBindBufferBase(GL_UNIFORM_BUFFER, 2, make_buffer(GL_UNIFORM_BUFFER, 32, (GLfloat[8]){[4] = -0.5f}));
    glUniformBlockBinding(lit, glGetUniformBlockIndex(lit, "Fog"), 4);
    glUniformBlockBinding(lit, glGetUniformBlockIndex(lit, "Tint"), 1);
    glUniformBlockBinding(lit, glGetUniformBlockIndex(lit, "Camera"), 2);

    make_buffer(GL_ARRAY_BUFFER, 8 * sizeof(GLfloat), (GLfloat[]){-1, -1, 1, -1, -1, 1, 1, 1});
    glVertexAttribPointer(5, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(5);
    make_buffer(GL_ARRAY_BUFFER, 3 * sizeof(GLfloat), (GLfloat[]){9, 5, 0});
    glVertexAttribPointer(2, 1, GL_FLOAT, GL_FALSE, 0, NULL);
    glVertexAttribDivisor(2, 1);
    glEnableVertexAttribArray(2);
    glVertexAttrib4f(7, 0.25f, 0.5f, 0.75f, 1.0f);
    return lit;
}

static void begin(const char *group, GLuint program) {
    glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, group);
    glUseProgram(program);
}

static void draw_quad(const char *group, GLuint program) {
    begin(group, program);
    glDrawArraysInstancedBaseInstance(GL_TRIANGLE_STRIP, 0, 4, 2, 1);
    glPopDebugGroup();
}

int main(void) {
    open_window("compatibility");
    GLuint lit = make_lit(), es = link_stages("es", (Sources){.vertex = ES_VERTEX, .fragment = ES_FRAGMENT});
    glUniform1f(glGetUniformLocation(es, "gain"), 0.5f);
    GLuint old = link_stages("old", (Sources){.vertex = OLD_VERTEX, .fragment = OLD_FRAGMENT});
    glUniform4f(glGetUniformLocation(old, "paint"), 0.2f, 0.4f, 0.6f, 1.0f);
    GLuint point =
        link_stages("point", (Sources){.vertex = POINT_VERTEX, .geometry = POINT_GEOMETRY, .fragment = POINT_FRAGMENT});
    GLuint patch =
        link_stages("patch", (Sources){POINT_VERTEX, PATCH_CONTROL, PATCH_EVALUATION, .fragment = POINT_FRAGMENT});
    glPatchParameteri(GL_PATCH_VERTICES, 1);
    GLuint compute = link_stages("compute", (Sources){.compute = COMPUTE});
    glUniform1ui(glGetUniformLocation(compute, "scale"), 3);
    GLuint steps[] = {10, 11, 12, 13, 14, 15, 16, 17}, zeros[8] = {0};
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 1, make_buffer(GL_SHADER_STORAGE_BUFFER, sizeof steps, steps));
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 3, make_buffer(GL_SHADER_STORAGE_BUFFER, sizeof zeros, zeros));
    GLuint framebuffer, target;
    glGenRenderbuffers(1, &target);
    glBindRenderbuffer(GL_RENDERBUFFER, target);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, SIZE, SIZE);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, target);

    for (int frame = 0; frame < FRAMES; frame++) {
        begin("compute", compute);
        glDispatchCompute(2, 1, 1);
        glPopDebugGroup();
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
        glClear(GL_COLOR_BUFFER_BIT);
        draw_quad("old", old);
        begin("fixed", 0);
        glRectf(-1, -1, 1, 1);
        glPopDebugGroup();
        draw_quad("lit offscreen", lit);
        glBindFramebuffer(GL_FRAMEBUFFER, 0);
        glClear(GL_COLOR_BUFFER_BIT);
        draw_quad("es", es);
        draw_quad("lit window", lit);
        begin("point", point);
        glDrawArrays(GL_POINTS, 0, 1);
        glPopDebugGroup();
        begin("patch", patch);
        glDrawArrays(GL_PATCHES, 0, 1);
        glPopDebugGroup();
        swap();
    }
    GLenum error = glGetError();
    if (error) errx(1, "OpenGL error %#x", error);
    glFinish();
    return 0;
}
