// bracket: six frames, each cleared to its number in red. It asks for a capture of frame 3, and then for one of a
// clear to green that ends before its swap.
#include "../../capture/api/include/framelight.h"
#include "window.h"

int main(void) {
    open_window("core");
    for (int frame = 0; frame < 6; frame++) {
        if (frame == 3) framelight_start_capture();
        glClearColor(frame / 255.0, 0, 0, 1);
        glClear(GL_COLOR_BUFFER_BIT);
        swap();
        if (frame == 3) framelight_end_capture();
    }
    framelight_start_capture();
    glClearColor(0, 1, 0, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    int is_kept = framelight_end_capture();
    swap();
    glFinish();
    return !is_kept;
}
