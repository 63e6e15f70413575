// scene core|es|compatibility [FRAMES]: 8 frames by default. Coordinates here are GL's, from the bottom left.
//
// In the group "canvas", the texture "canvas" is cleared to blue, and its bottom half is filled with the texture
// "paint", which is 255,102,0, times the uniform `tint`, which is 1,1,1,1. In the group "show", the window is cleared
// to black and its left half shows the canvas. So the window is orange at the bottom left and blue at the top left.
// That draw is found by dlsym, and the next two by GetProcAddress: one of no vertices, and one with a mode that GL
// refuses. With `compatibility`, two glBegin quads follow: a red one at the bottom right, and a green one above it.
//
// It fails unless glGetError gives that one error in each frame, and the debug callback hears of no other.
#include "window.h"
#include <dlfcn.h>
#include <unistd.h>

static const char VERTEX[] = "layout(location = 0) in vec2 corner;\n"
                             "uniform vec4 area;\n"
                             "out vec2 uv;\n"
                             "void main() {\n"
                             "    uv = corner;\n"
                             "    gl_Position = vec4(mix(area.xy, area.zw, corner), 0.0, 1.0);\n"
                             "}\n";
static const char FRAGMENT[] = "precision highp float;\n"
                               "uniform sampler2D picture;\n"
                               "uniform vec4 tint;\n"
                               "in vec2 uv;\n"
                               "out vec4 colour;\n"
                               "void main() {\n"
                               "    vec4 texel = texture(picture, uv);\n"
                               "    colour = texel * tint;\n"
                               "}\n";

static int errors_heard;

static void hear(GLenum, GLenum type, GLuint, GLenum, GLsizei, const char *text, const void *) {
    if (type == GL_DEBUG_TYPE_ERROR && !strstr(text, "glDrawArrays")) errx(1, "the callback heard: %s", text);
    errors_heard += type == GL_DEBUG_TYPE_ERROR;
}

static GLuint make_texture(const char *label, int size, const void *texels) {
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, size, size, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels);
    glObjectLabel(GL_TEXTURE, texture, -1, label);
    return texture;
}

static void immediate_quad(float bottom, float red, float green) {
    glColor3f(red, green, 0);
    glBegin(GL_TRIANGLES);
    const float corners[][2] = {{0, 0}, {1, 0}, {0, 1}, {1, 0}, {1, 1}, {0, 1}};
    for (int at = 0; at < 6; at++) glVertex2f(corners[at][0], bottom + corners[at][1]);
    glEnd();
}

int main(int count, char **arguments) {
    if (count < 2) errx(2, "name a profile");
    int is_es = strcmp(arguments[1], "es") == 0, frames = count > 2 ? atoi(arguments[2]) : 8;
    open_window(arguments[1]);
    glEnable(GL_DEBUG_OUTPUT);
    glEnable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
    glDebugMessageCallback(hear, NULL);
    typedef void Draw(GLenum, GLint, GLsizei);
    Draw *by_dlsym = dlsym(dlopen(is_es ? "libGLESv2.so.2" : "libGL.so.1", RTLD_NOW), "glDrawArrays");
    Draw *by_address = is_es ? (Draw *)eglGetProcAddress("glDrawArrays") : (Draw *)glXGetProcAddress((const GLubyte *)"glDrawArrays");

    GLuint program = make_program(is_es ? "#version 300 es\n" : "#version 330 core\n", VERTEX, FRAGMENT);
    glObjectLabel(GL_PROGRAM, program, -1, "textured");
    GLuint paint = make_texture("paint", 1, (GLubyte[]){255, 102, 0, 255}), canvas = make_texture("canvas", SIZE, NULL);
    GLuint framebuffer, array, corners;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, canvas, 0);
    glGenVertexArrays(1, &array);
    glBindVertexArray(array);
    glGenBuffers(1, &corners);
    glBindBuffer(GL_ARRAY_BUFFER, corners);
    glObjectLabel(GL_BUFFER, corners, -1, "corners");
    glBufferData(GL_ARRAY_BUFFER, 8 * sizeof(float), (float[]){0, 0, 1, 0, 0, 1, 1, 1}, GL_STATIC_DRAW);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(0);
    glViewport(0, 0, SIZE, SIZE);
    GLint area = glGetUniformLocation(program, "area"), tint = glGetUniformLocation(program, "tint");

    printf("the first draw is on line %d\n", __LINE__ + 10);
    for (int frame = 0; frame < frames; frame++) {
        glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "canvas");
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
        glClearColor(0, 0, 1, 1);
        glClear(GL_COLOR_BUFFER_BIT);
        glUseProgram(program);
        glUniform4fv(tint, 1, (float[]){1, 1, 1, 1});
        glUniform4f(area, -1, -1, 1, 0);
        glBindTexture(GL_TEXTURE_2D, paint);
        glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
        glPopDebugGroup();

        glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "show");
        glBindFramebuffer(GL_FRAMEBUFFER, 0);
        glClearColor(0, 0, 0, 1);
        glClear(GL_COLOR_BUFFER_BIT);
        glUniform4f(area, -1, -1, 0, 1);
        glBindTexture(GL_TEXTURE_2D, canvas);
        by_dlsym(GL_TRIANGLE_STRIP, 0, 4);
        by_address(GL_TRIANGLES, 0, 0);
        by_address(GL_TEXTURE_2D, 0, 3);
        glPopDebugGroup();
        if (strcmp(arguments[1], "compatibility") == 0) {
            glUseProgram(0);
            immediate_quad(-1, 1, 0);
            immediate_quad(0, 0, 1);
        }
        if (glGetError() != GL_INVALID_ENUM || glGetError() != GL_NO_ERROR) errx(1, "the errors are not the scene's");
        swap();
        if (frames > 100) usleep(10000);
    }
    printf("%s\n", errors_heard ? "all was as expected" : "the callback heard nothing");
    glFinish();
    return 0;
}
