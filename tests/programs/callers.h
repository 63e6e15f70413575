// Each fill's value is the number of the line that makes it, so a capture says where its stack should lead.
#pragma once
#include <vulkan/vulkan.h>

// The barrier orders the fills, and keeps each from being a tail call.
#define FILL(commands, buffer)                                                                                     \
    do {                                                                                                           \
        VkMemoryBarrier written = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, 0, VK_ACCESS_TRANSFER_WRITE_BIT,              \
                                   VK_ACCESS_TRANSFER_WRITE_BIT};                                                  \
        vkCmdFillBuffer(commands, buffer, 0, 256, __LINE__);                                                       \
        vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 1,       \
                             &written, 0, 0, 0, 0);                                                                \
    } while (0)

#define NOT_INLINED __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))
#define NO_TAIL_CALL __asm__ volatile("")
