#include "compute.h"
#include "sum.h"
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MUST(call) must(call, #call)
#define INFO(Type, TYPE, ...) (&(Type){.sType = VK_STRUCTURE_TYPE_##TYPE, __VA_ARGS__})

enum { RESULT_WORDS = 16384, RESULT_BYTES = 4 * RESULT_WORDS };

VkPipeline sum_pipeline;
VkPipelineLayout sum_layout;
static VkPhysicalDevice physical;
static VkDevice device;
static uint32_t family;
static VkQueue queue;
static VkFence done;
static VkDescriptorSetLayout set_layout;
static VkDescriptorPool set_pool;
static VkCommandBuffer errand;
static VkBuffer result;

static void must(VkResult outcome, const char *call) {
    if (outcome < 0) {
        fprintf(stderr, "error %d from %s\n", outcome, call);
        exit(1);
    }
}

static VkBuffer make_buffer(VkDeviceSize bytes, VkMemoryPropertyFlags wanted, VkDeviceMemory *memory) {
    VkBufferUsageFlags usage =
        VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    VkBuffer buffer;
    MUST(vkCreateBuffer(device, INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .size = bytes, .usage = usage), NULL,
                        &buffer));
    VkMemoryRequirements required;
    vkGetBufferMemoryRequirements(device, buffer, &required);
    VkPhysicalDeviceMemoryProperties offered;
    vkGetPhysicalDeviceMemoryProperties(physical, &offered);
    for (uint32_t type = 0; type < offered.memoryTypeCount; type++) {
        if (!(required.memoryTypeBits & 1u << type) || wanted & ~offered.memoryTypes[type].propertyFlags)
            continue;
        MUST(vkAllocateMemory(
            device,
            INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = required.size, .memoryTypeIndex = type),
            NULL, memory));
        MUST(vkBindBufferMemory(device, buffer, *memory, 0));
        return buffer;
    }
    fputs("no memory type suits a buffer\n", stderr);
    exit(1);
}

static VkBuffer make_filled_buffer(VkDeviceSize bytes, uint32_t value) {
    VkDeviceMemory memory;
    VkBuffer buffer = make_buffer(bytes, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &memory);
    begin_commands(errand);
    vkCmdFillBuffer(errand, buffer, 0, bytes, value);
    end_commands(errand);
    run_commands(1, &errand);
    return buffer;
}

static void make_pipeline(void) {
    VkDescriptorType storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
    VkDescriptorSetLayoutBinding bindings[] = {{0, storage, 1, stage, NULL}, {1, storage, 1, stage, NULL}};
    MUST(vkCreateDescriptorSetLayout(device,
                                     INFO(VkDescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                          .bindingCount = 2, .pBindings = bindings),
                                     NULL, &set_layout));
    VkDescriptorPoolSize room = {storage, 2 * MAX_SOURCES};
    MUST(vkCreateDescriptorPool(device,
                                INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = MAX_SOURCES,
                                     .poolSizeCount = 1, .pPoolSizes = &room),
                                NULL, &set_pool));
    VkPushConstantRange reads = {stage, 0, sizeof(uint32_t)};
    MUST(vkCreatePipelineLayout(
        device,
        INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &set_layout,
             .pushConstantRangeCount = 1, .pPushConstantRanges = &reads),
        NULL, &sum_layout));
    VkPipelineShaderStageCreateInfo shader = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = stage, .pName = "main"};
    MUST(vkCreateShaderModule(
        device, INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = sizeof sum_code, .pCode = sum_code),
        NULL, &shader.module));
    MUST(vkCreateComputePipelines(
        device, VK_NULL_HANDLE, 1,
        INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, .stage = shader, .layout = sum_layout), NULL,
        &sum_pipeline));
}

void start_device(void) {
    VkInstance instance;
    VkApplicationInfo *application = INFO(VkApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1);
    MUST(vkCreateInstance(INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO, .pApplicationInfo = application), NULL,
                          &instance));
    uint32_t count = 1;
    MUST(vkEnumeratePhysicalDevices(instance, &count, &physical));
    MUST(count ? VK_SUCCESS : VK_ERROR_INCOMPATIBLE_DRIVER);
    VkQueueFamilyProperties families[16];
    count = sizeof families / sizeof *families;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    while (family + 1 < count && !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT))
        family++;
    float priority = 1;
    VkDeviceQueueCreateInfo *queues = INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = family,
                                           .queueCount = 1, .pQueuePriorities = &priority);
    MUST(vkCreateDevice(
        physical, INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = queues),
        NULL, &device));
    vkGetDeviceQueue(device, family, 0, &queue);
    MUST(vkCreateFence(device, INFO(VkFenceCreateInfo, FENCE_CREATE_INFO), NULL, &done));
    make_pipeline();
    errand = make_commands();
    result = make_filled_buffer(RESULT_BYTES, 0);
}

VkDescriptorSet make_source(VkDeviceSize bytes, uint32_t value) {
    VkDescriptorSet set;
    MUST(vkAllocateDescriptorSets(device,
                                  INFO(VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
                                       .descriptorPool = set_pool, .descriptorSetCount = 1, .pSetLayouts = &set_layout),
                                  &set));
    VkDescriptorBufferInfo buffers[] = {{make_filled_buffer(bytes, value), 0, bytes}, {result, 0, RESULT_BYTES}};
    vkUpdateDescriptorSets(device, 1,
                           INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set, .descriptorCount = 2,
                                .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .pBufferInfo = buffers),
                           0, NULL);
    return set;
}

VkCommandBuffer make_commands(void) {
    VkCommandPool pool;
    MUST(vkCreateCommandPool(device,
                             INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = family,
                                  .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT),
                             NULL, &pool));
    VkCommandBuffer commands;
    MUST(vkAllocateCommandBuffers(
        device,
        INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1),
        &commands));
    return commands;
}

void begin_commands(VkCommandBuffer commands) {
    MUST(vkBeginCommandBuffer(commands, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO)));
}

void end_commands(VkCommandBuffer commands) {
    VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkAccessFlags any = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    vkCmdPipelineBarrier(commands, all, all | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         INFO(VkMemoryBarrier, MEMORY_BARRIER, .srcAccessMask = any, .dstAccessMask = any), 0, NULL, 0,
                         NULL);
    MUST(vkEndCommandBuffer(commands));
}

void record_sum(VkCommandBuffer commands, VkDescriptorSet source, uint32_t groups, uint32_t reads) {
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, sum_layout, 0, 1, &source, 0, NULL);
    vkCmdPushConstants(commands, sum_layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof reads, &reads);
    vkCmdDispatch(commands, groups, 1, 1);
}

void run_commands(uint32_t count, const VkCommandBuffer *commands) {
    MUST(vkQueueSubmit(queue, 1, INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = count, .pCommandBuffers = commands),
                       done));
    MUST(vkWaitForFences(device, 1, &done, VK_TRUE, UINT64_MAX));
    MUST(vkResetFences(device, 1, &done));
}

void expect_total(uint32_t expected) {
    VkDeviceMemory memory;
    VkBuffer copy =
        make_buffer(RESULT_BYTES, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, &memory);
    begin_commands(errand);
    vkCmdCopyBuffer(errand, result, copy, 1, &(VkBufferCopy){.size = RESULT_BYTES});
    end_commands(errand);
    run_commands(1, &errand);
    void *sums;
    MUST(vkMapMemory(device, memory, 0, RESULT_BYTES, 0, &sums));
    uint32_t total = 0;
    for (int word = 0; word < RESULT_WORDS; word++)
        total += ((const uint32_t *)sums)[word];
    if (total != expected) {
        fprintf(stderr, "the shaders summed %u, not %u\n", total, expected);
        exit(1);
    }
}

double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * now.tv_sec + 1e-6 * now.tv_nsec;
}

static int compare(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return difference < 0 ? -1 : difference > 0;
}

double median(double *values, int count) {
    qsort(values, count, sizeof *values, compare);
    return values[count / 2];
}
