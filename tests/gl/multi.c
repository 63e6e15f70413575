// One call with two draws: a triangle off the screen, and then a strip that fills the window with its uv from 0 to 1.
#include "window.h"

int main(void) {
    open_window("compatibility");
    glUseProgram(make_program("#version 330 core\n",
                              "layout(location = 0) in vec2 corner;\n"
                              "out vec2 uv;\n"
                              "void main() { uv = corner * 0.5 + 0.5; gl_Position = vec4(corner, 0, 1); }\n",
                              "in vec2 uv;\n"
                              "out vec4 colour;\n"
                              "void main() { colour = vec4(uv, 0, 1); }\n"));
    GLfloat corners[] = {2, 2, 3, 2, 2, 3, -1, -1, 1, -1, -1, 1, 1, 1};
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, sizeof corners, corners, GL_STATIC_DRAW);
    glVertexAttribFormat(0, 2, GL_FLOAT, GL_FALSE, 0);
    glVertexAttribBinding(0, 3);
    glBindVertexBuffer(3, buffer, 0, 2 * sizeof(GLfloat));
    glEnableVertexAttribArray(0);
    for (int frame = 0; frame < 3; frame++) {
        glClear(GL_COLOR_BUFFER_BIT);
        glMultiDrawArrays(GL_TRIANGLE_STRIP, (GLint[]){0, 3}, (GLsizei[]){3, 4}, 2);
        swap();
    }
    glFinish();
}
