// storage FRAMES GROUPS: each frame reads all over 1 GiB of storage buffers and adds to a small one.
#include "compute.h"
#include <stdio.h>
#include <stdlib.h>

enum { SOURCE_BYTES = (1 << 30) / MAX_SOURCES, READS = 255 };

int main(int count, char **arguments) {
    int frames = count == 3 ? atoi(arguments[1]) : 0, groups = count == 3 ? atoi(arguments[2]) : 0;
    if (frames < 1 || groups < 1 || groups > 65535) {
        fputs("usage: storage FRAMES GROUPS\n", stderr);
        return 2;
    }
    start_device();
    VkDescriptorSet sources[MAX_SOURCES];
    for (uint32_t source = 0; source < MAX_SOURCES; source++)
        sources[source] = make_source(SOURCE_BYTES, source + 1);

    VkCommandBuffer commands = make_commands();
    double *times = calloc(frames, sizeof *times), all = 0;
    uint32_t total = 0;
    for (int frame = -WARM_UP_FRAMES; frame < frames; frame++) {
        double start = now_ms();
        begin_commands(commands);
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, sum_pipeline);
        for (uint32_t source = 0; source < MAX_SOURCES; source++) {
            record_sum(commands, sources[source], groups, READS);
            total += (source + 1) * groups * GROUP_SIZE * READS;
        }
        end_commands(commands);
        run_commands(1, &commands);
        if (frame >= 0)
            all += times[frame] = now_ms() - start;
    }
    expect_total(total);
    double middle = median(times, frames);
    printf("{\"frame_ms\": %.4f, \"mean_frame_ms\": %.4f, \"worst_frame_ms\": %.4f}\n", middle, all / frames,
           times[frames - 1]);
    return 0;
}
