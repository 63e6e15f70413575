// asking header | renderdoc: asks for captures of a buffer that each submit fills with a number.
// It is C and C++ at once. What it prints is what the API returned.
#include "framelight.h"
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d failed\n", __LINE__), exit(1)))
#define OK(call) CHECK((call) == VK_SUCCESS)
#define INFO(type, name, kind) type name; memset(&name, 0, sizeof name); name.sType = VK_STRUCTURE_TYPE_##kind

static VkDevice device;
static VkQueue queue;
static VkCommandPool pool;
static VkBuffer buffer;

static void start_vulkan(void) {
    INFO(VkInstanceCreateInfo, instance_info, INSTANCE_CREATE_INFO);
    VkInstance instance;
    OK(vkCreateInstance(&instance_info, 0, &instance));
    VkPhysicalDevice gpu;
    uint32_t one = 1;
    CHECK(vkEnumeratePhysicalDevices(instance, &one, &gpu) >= 0);
    const float priority = 1;
    INFO(VkDeviceQueueCreateInfo, queues, DEVICE_QUEUE_CREATE_INFO);
    queues.queueCount = 1, queues.pQueuePriorities = &priority;
    INFO(VkDeviceCreateInfo, device_info, DEVICE_CREATE_INFO);
    device_info.queueCreateInfoCount = 1, device_info.pQueueCreateInfos = &queues;
    // The first is never used, as when an engine only looks at a GPU.
    OK(vkCreateDevice(gpu, &device_info, 0, &device));
    OK(vkCreateDevice(gpu, &device_info, 0, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);
    INFO(VkCommandPoolCreateInfo, pool_info, COMMAND_POOL_CREATE_INFO);
    OK(vkCreateCommandPool(device, &pool_info, 0, &pool));
    INFO(VkBufferCreateInfo, buffer_info, BUFFER_CREATE_INFO);
    buffer_info.size = 16, buffer_info.usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT;
    OK(vkCreateBuffer(device, &buffer_info, 0, &buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    INFO(VkMemoryAllocateInfo, allocation, MEMORY_ALLOCATE_INFO);
    allocation.allocationSize = needs.size, allocation.memoryTypeIndex = __builtin_ctz(needs.memoryTypeBits);
    VkDeviceMemory memory;
    OK(vkAllocateMemory(device, &allocation, 0, &memory));
    OK(vkBindBufferMemory(device, buffer, memory, 0));
}

// Sets word N of the buffer to N + 1.
static void fill(uint32_t word) {
    INFO(VkCommandBufferAllocateInfo, allocation, COMMAND_BUFFER_ALLOCATE_INFO);
    allocation.commandPool = pool, allocation.commandBufferCount = 1;
    VkCommandBuffer commands;
    OK(vkAllocateCommandBuffers(device, &allocation, &commands));
    INFO(VkCommandBufferBeginInfo, begin, COMMAND_BUFFER_BEGIN_INFO);
    OK(vkBeginCommandBuffer(commands, &begin));
    vkCmdFillBuffer(commands, buffer, 4 * word, 4, word + 1);
    OK(vkEndCommandBuffer(commands));
    INFO(VkSubmitInfo, submit, SUBMIT_INFO);
    submit.commandBufferCount = 1, submit.pCommandBuffers = &commands;
    OK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    OK(vkQueueWaitIdle(queue));
}

static void use_header(void) {
    printf("present %d\n", framelight_is_present());
    framelight_note("build 7");
    framelight_note(NULL);
    start_vulkan();
    fill(0);
    printf("start %d\n", framelight_start_capture());
    printf("again %d\n", framelight_start_capture());
    fill(1);
    printf("capturing %d\n", framelight_is_capturing());
    framelight_note("two\nlines");
    fill(2);
    printf("end %d\n", framelight_end_capture());
    fill(3);
    printf("discard %d\n", framelight_discard_capture());
    printf("past %d\n", framelight_capture_past());
    printf("condition %d\n", framelight_set_condition(FRAMELIGHT_SLOWER_THAN_MS, 1e6));
    printf("no limit %d\n", framelight_set_condition(FRAMELIGHT_FASTER_THAN_MS, -1));
    framelight_clear_conditions();
    framelight_capture_frames(0);
    framelight_keep_last(0);
    framelight_mark_frame_end();
}

// Positions in RenderDoc's table.
enum { VERSION, SET_OPTION, GET_OPTION = 3, COUNT = 13, FILE_OF, START = 19, IS_CAPTURING, END, COMMENT = 23, DISCARD, TITLE = 26 };
#define CALL(position, type) ((type)api[position])
typedef int (*GetApi)(int, void ***);
typedef uint32_t (*Plain)(void);
typedef uint32_t (*OnWindow)(void *, void *);
typedef void (*Comment)(const char *, const char *);
typedef uint32_t (*FileOf)(uint32_t, char *, uint32_t *, uint64_t *);

static void use_renderdoc(void) {
    void *library = dlopen("librenderdoc.so", RTLD_NOW | RTLD_NOLOAD), **api;
    if (!library) return (void)puts("absent");
    void *symbol = dlsym(library, "RENDERDOC_GetAPI");
    CHECK(symbol && symbol == dlsym(RTLD_DEFAULT, "RENDERDOC_GetAPI"));
    CHECK(dlopen("librenderdoc.so", RTLD_NOW) == library);
    GetApi get = (GetApi)symbol;
    CHECK(!get(20000, &api) && !api && get(10000, &api) && get(10401, &api) && get(10600, &api));
    for (int position = 0; position <= TITLE; position++) CHECK(api[position]);
    int major, minor;
    CALL(VERSION, void (*)(int *, int *, int *))(&major, &minor, NULL);
    CHECK(major == 1 && minor == 6);
    CHECK(CALL(SET_OPTION, int (*)(int, uint32_t))(5, 9) && CALL(GET_OPTION, uint32_t (*)(int))(5) == 9);
    CHECK(!CALL(SET_OPTION, int (*)(int, uint32_t))(999, 1));

    CALL(START, void (*)(void *, void *))(NULL, NULL);
    start_vulkan();
    fill(0);
    CHECK(CALL(IS_CAPTURING, Plain)() && CALL(DISCARD, OnWindow)(NULL, NULL) && !CALL(IS_CAPTURING, Plain)());
    CHECK(!CALL(END, OnWindow)(NULL, NULL) && CALL(COUNT, Plain)() == 0);
    CALL(START, void (*)(void *, void *))(NULL, NULL);
    CALL(TITLE, void (*)(const char *))("title");
    fill(1);
    fill(2);
    CHECK(CALL(END, OnWindow)(NULL, NULL) && CALL(COUNT, Plain)() == 1);
    CALL(COMMENT, Comment)(NULL, "at once");
    fill(3);

    char path[4096];
    uint32_t length;
    CHECK(!CALL(FILE_OF, FileOf)(1, NULL, NULL, NULL) && CALL(FILE_OF, FileOf)(0, NULL, &length, NULL));
    CHECK(CALL(FILE_OF, FileOf)(0, path, NULL, NULL) && length == strlen(path) + 1 && access(path, R_OK) == 0);
    CALL(COMMENT, Comment)(path, "later");
    puts(path);
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    strcmp(arguments[1], "header") ? use_renderdoc() : use_header();
    return 0;
}
