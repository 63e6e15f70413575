// A library for callers.c, with one fill from engine::NAME<int>::draw.
#include "callers.h"

namespace engine {
template <typename T> struct NAME {
    VkBuffer buffer;

    NOT_INLINED void draw(VkCommandBuffer commands) const {
        FILL(commands, buffer);
    }
};
}

namespace {
NOT_INLINED void hidden(VkCommandBuffer commands, VkBuffer buffer) {
    engine::NAME<int>{buffer}.draw(commands);
    NO_TAIL_CALL;
}
}

extern "C" void record(VkCommandBuffer commands, VkBuffer buffer) {
    hidden(commands, buffer);
    NO_TAIL_CALL;
}
