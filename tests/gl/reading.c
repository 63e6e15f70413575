// Four frames, in GL's coordinates. The 16 by 16 texture "canvas" is cleared to blue, and its lower left quarter drawn
// red. The 64 by 64 window is cleared to green, with 8 by 8 blue pixels in its upper right corner, and
// shows the canvas in its lower left quarter, at depth 0.5. Two more draws come to nothing.
// In frame 2 alone the red has an alpha of 0.5.
#include "window.h"

enum { FRAMES = 4, CANVAS = 16 };

static const char VERSION[] = "#version 330 core\n";
static const char VERTEX[] =
    "layout(location = 0) in vec2 corner;\n"
    "out vec2 uv;\n"
    "void main() { uv = corner; gl_Position = vec4(corner - 1.0, 0.0, 1.0); }\n";
static const char FLAT[] =
    "uniform vec4 tint;\n"
    "out vec4 colour;\n"
    "void main() { colour = tint; }\n";
static const char TEXTURED[] =
    "uniform sampler2D picture;\n"
    "in vec2 uv;\n"
    "out vec4 colour;\n"
    "void main() { colour = texture(picture, uv); }\n";

int main(void) {
    open_window("core");
    GLuint flat = make_program(VERSION, VERTEX, FLAT), textured = make_program(VERSION, VERTEX, TEXTURED);
    GLuint array, corners, canvas, framebuffer;
    glGenVertexArrays(1, &array);
    glBindVertexArray(array);
    glGenBuffers(1, &corners);
    glBindBuffer(GL_ARRAY_BUFFER, corners);
    glBufferData(GL_ARRAY_BUFFER, 8 * sizeof(GLfloat), (GLfloat[]){0, 0, 1, 0, 0, 1, 1, 1}, GL_STATIC_DRAW);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(0);
    glGenTextures(1, &canvas);
    glBindTexture(GL_TEXTURE_2D, canvas);
    glObjectLabel(GL_TEXTURE, canvas, -1, "canvas");
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, CANVAS, CANVAS);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, canvas, 0);
    glEnable(GL_DEPTH_TEST);

    for (int frame = 0; frame < FRAMES; frame++) {
        glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "offscreen");
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
        glViewport(0, 0, CANVAS, CANVAS);
        glClearColor(0, 0, 1, 1);
        glClear(GL_COLOR_BUFFER_BIT);
        glUseProgram(flat);
        glUniform4f(glGetUniformLocation(flat, "tint"), 1, 0, 0, frame == 2 ? 0.5 : 1);
        glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
        glPopDebugGroup();

        glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "screen");
        glBindFramebuffer(GL_FRAMEBUFFER, 0);
        glViewport(0, 0, SIZE, SIZE);
        glClearColor(0, 1, 0, 1);
        glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
        glEnable(GL_SCISSOR_TEST);
        glScissor(SIZE - 8, SIZE - 8, 8, 8);
        glClearBufferfv(GL_COLOR, 0, (GLfloat[]){0, 0, 1, 1});
        glDisable(GL_SCISSOR_TEST);
        glUseProgram(textured);
        glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
        glPopDebugGroup();

        glDrawArrays(GL_TRIANGLES, 0, 0);
        glDrawArrays(GL_TRIANGLES, 0, -3);
        if (glGetError() != GL_INVALID_VALUE) errx(1, "a negative count was not refused");
        swap();
    }
    return 0;
}
