// A device with one compute pipeline, which adds words of a source buffer to a small result. Errors end the program.
#pragma once
#include <vulkan/vulkan.h>

enum { GROUP_SIZE = 64, MAX_SOURCES = 16, WARM_UP_FRAMES = 3 };

extern VkPipeline sum_pipeline;
extern VkPipelineLayout sum_layout;

void start_device(void);
// A set whose source has `value` in every word.
VkDescriptorSet make_source(VkDeviceSize bytes, uint32_t value);
// Each has a pool of its own.
VkCommandBuffer make_commands(void);
void begin_commands(VkCommandBuffer commands);
void end_commands(VkCommandBuffer commands);
// Makes three calls.
void record_sum(VkCommandBuffer commands, VkDescriptorSet source, uint32_t groups, uint32_t reads);
void run_commands(uint32_t count, const VkCommandBuffer *commands);
// Fails unless all that was read adds up to this, modulo 2^32.
void expect_total(uint32_t expected);

double now_ms(void);
// Sorts the values.
double median(double *values, int count);
