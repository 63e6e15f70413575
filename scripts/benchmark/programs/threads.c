// threads FRAMES THREADS: the threads record a command buffer each, all at once, and time only their vkCmd calls.
#include "compute.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_THREADS = 64, DISPATCHES = 10000, CALLS = 3 * DISPATCHES };

static int frames, threads;
static VkDescriptorSet source;
static VkCommandBuffer commands[MAX_THREADS];
static double *ns_per_call;
static pthread_barrier_t together;

static void *record_frames(void *number) {
    intptr_t thread = (intptr_t)number;
    VkCommandBuffer own = commands[thread];
    for (int frame = -WARM_UP_FRAMES; frame < frames; frame++) {
        begin_commands(own);
        vkCmdBindPipeline(own, VK_PIPELINE_BIND_POINT_COMPUTE, sum_pipeline);
        pthread_barrier_wait(&together);
        double start = now_ms();
        // All but the first have no groups, which keeps the frame short on a software driver.
        for (int dispatch = 0; dispatch < DISPATCHES; dispatch++)
            record_sum(own, source, dispatch == 0, 1);
        if (frame >= 0)
            ns_per_call[thread * frames + frame] = 1e6 * (now_ms() - start) / CALLS;
        end_commands(own);
        pthread_barrier_wait(&together);
        if (thread == 0)
            run_commands(threads, commands);
        pthread_barrier_wait(&together);
    }
    return NULL;
}

int main(int count, char **arguments) {
    if (count != 3 || (frames = atoi(arguments[1])) < 1 || (threads = atoi(arguments[2])) < 1 || threads > MAX_THREADS) {
        fputs("usage: threads FRAMES THREADS\n", stderr);
        return 2;
    }
    start_device();
    source = make_source(4096, 1);
    ns_per_call = calloc(threads * frames, sizeof *ns_per_call);
    pthread_barrier_init(&together, NULL, threads);
    pthread_t handles[MAX_THREADS];
    for (intptr_t thread = 0; thread < threads; thread++) {
        commands[thread] = make_commands();
        if (pthread_create(&handles[thread], NULL, record_frames, (void *)thread)) {
            fputs("cannot start a thread\n", stderr);
            return 1;
        }
    }
    for (int thread = 0; thread < threads; thread++)
        pthread_join(handles[thread], NULL);
    expect_total((WARM_UP_FRAMES + frames) * threads * GROUP_SIZE);
    printf("{\"ns_per_call\": %.2f}\n", median(ns_per_call, threads * frames));
    return 0;
}
