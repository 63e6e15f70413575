// A window of 64×64 with a context, for the GL test programs. Linked, but for what GL 1.1 lacks.
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <GL/glx.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE = 64 };

static Display *display;
static Window window;
static EGLDisplay egl_display;
static EGLSurface egl_surface;

static inline void make_window(XVisualInfo *visual) {
    Window root = DefaultRootWindow(display);
    XSetWindowAttributes attributes = {.colormap = XCreateColormap(display, root, visual->visual, AllocNone)};
    unsigned long given = CWColormap | CWBorderPixel;
    window = XCreateWindow(display, root, 0, 0, SIZE, SIZE, 0, visual->depth, InputOutput, visual->visual, given, &attributes);
    XMapWindow(display, window);
}

// The profile is `core` or `compatibility`, on GLX, or `es`, on EGL.
static inline void open_window(const char *profile) {
    if (!(display = XOpenDisplay(NULL))) errx(1, "there is no display");
    int count;
    if (strcmp(profile, "es") == 0) {
        EGLint wanted[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_RED_SIZE, 8, EGL_DEPTH_SIZE, 16, EGL_NONE}, id;
        EGLConfig config;
        egl_display = eglGetDisplay(display);
        if (!eglInitialize(egl_display, NULL, NULL) || !eglChooseConfig(egl_display, wanted, &config, 1, &count) || !count)
            errx(1, "EGL has no configuration");
        eglGetConfigAttrib(egl_display, config, EGL_NATIVE_VISUAL_ID, &id);
        make_window(XGetVisualInfo(display, VisualIDMask, &(XVisualInfo){.visualid = id}, &count));
        egl_surface = eglCreateWindowSurface(egl_display, config, window, NULL);
        EGLContext context = eglCreateContext(egl_display, config, NULL, (EGLint[]){EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE});
        if (!context || !eglMakeCurrent(egl_display, egl_surface, egl_surface, context)) errx(1, "there is no ES 3");
        return;
    }
    int wanted[] = {GLX_DOUBLEBUFFER, True, GLX_RED_SIZE, 8, GLX_DEPTH_SIZE, 16, None};
    GLXFBConfig *configs = glXChooseFBConfig(display, DefaultScreen(display), wanted, &count);
    if (!configs) errx(1, "GLX has no configuration");
    make_window(glXGetVisualFromFBConfig(display, configs[0]));
    int bit = strcmp(profile, "core") == 0 ? GLX_CONTEXT_CORE_PROFILE_BIT_ARB : GLX_CONTEXT_COMPATIBILITY_PROFILE_BIT_ARB;
    int version[] = {GLX_CONTEXT_MAJOR_VERSION_ARB, 4, GLX_CONTEXT_MINOR_VERSION_ARB, 3, GLX_CONTEXT_PROFILE_MASK_ARB, bit, None};
    PFNGLXCREATECONTEXTATTRIBSARBPROC create = (void *)glXGetProcAddress((const GLubyte *)"glXCreateContextAttribsARB");
    GLXContext context = create(display, configs[0], NULL, True, version);
    if (!context || !glXMakeCurrent(display, window, context)) errx(1, "there is no OpenGL 4.3");
}

static inline void swap(void) {
    if (egl_surface) eglSwapBuffers(egl_display, egl_surface);
    else glXSwapBuffers(display, window);
}

// Each source is two strings, the first being the version. The shaders are gone once it is linked.
static inline GLuint make_program(const char *version, const char *vertex, const char *fragment) {
    GLuint program = glCreateProgram(), shaders[] = {glCreateShader(GL_VERTEX_SHADER), glCreateShader(GL_FRAGMENT_SHADER)};
    for (int stage = 0; stage < 2; stage++) {
        glShaderSource(shaders[stage], 2, (const char *[]){version, stage ? fragment : vertex}, NULL);
        glCompileShader(shaders[stage]);
        glAttachShader(program, shaders[stage]);
    }
    glLinkProgram(program);
    GLint is_linked;
    char log[1024];
    glGetProgramiv(program, GL_LINK_STATUS, &is_linked);
    if (!is_linked) glGetProgramInfoLog(program, sizeof log, NULL, log), errx(1, "%s", log);
    for (int stage = 0; stage < 2; stage++) glDetachShader(program, shaders[stage]), glDeleteShader(shaders[stage]);
    return program;
}
