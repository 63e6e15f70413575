// Needs nothing but the header.
#include "framelight.h"

int main(void) {
    framelight_note("nobody reads this");
    return framelight_is_capturing();
}
