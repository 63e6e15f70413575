// Opens GL for itself, draws four frames into a pbuffer with no display, and closes GL; three times over.
#define _GNU_SOURCE
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <GL/glext.h>
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <sys/mman.h>

#define EGL(name) ((__typeof__(&name))dlsym(library, #name))
#define GL(name) ((__typeof__(&name))EGL(eglGetProcAddress)(#name))

static void draw_frames(void *library) {
    EGLDisplay display = EGL(eglGetPlatformDisplay)(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_NONE}, count;
    EGLConfig config;
    if (!EGL(eglInitialize)(display, NULL, NULL) || !EGL(eglChooseConfig)(display, wanted, &config, 1, &count) || !count)
        errx(1, "EGL has no configuration");
    EGL(eglBindAPI)(EGL_OPENGL_API);
    EGLSurface surface = EGL(eglCreatePbufferSurface)(display, config, (EGLint[]){EGL_WIDTH, 8, EGL_HEIGHT, 8, EGL_NONE});
    EGLContext context = EGL(eglCreateContext)(display, config, NULL, NULL);
    if (!context || !EGL(eglMakeCurrent)(display, surface, surface, context)) errx(1, "there is no context");
    for (int frame = 0; frame < 4; frame++) {
        GL(glClear)(GL_COLOR_BUFFER_BIT);
        GL(glRecti)(0, 0, 1, 1);
        EGL(eglSwapBuffers)(display, surface);
    }
    // The recorder calls this too, so it must not keep the address from a library that has gone.
    static int has_asked;
    if (!has_asked++ && GL(glGetError)()) errx(1, "there was an error");
    EGL(eglMakeCurrent)(display, NULL, NULL, NULL);
    EGL(eglDestroyContext)(display, context);
    EGL(eglDestroySurface)(display, surface);
    EGL(eglTerminate)(display);
}

int main(void) {
    for (int round = 0; round < 3; round++) {
        void *library = dlopen("libEGL.so.1", RTLD_NOW);
        if (!library) errx(1, "%s", dlerror());
        draw_frames(library);
        dlclose(library);
        // So that the libraries come back at other addresses.
        for (int count = 0; count < 50; count++) mmap(NULL, 1 << 16, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    puts("all was as expected");
}
