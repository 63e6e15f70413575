// callers [fiber | deep | jit | LIBRARY]...: one submit, with fills from known lines.
// First come one from an inlined function, then two for shadows and three for the scene through one wrapper.
// Each argument adds one more. A library is loaded, has its `record` called, and is unloaded.
#include "callers.h"
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d failed\n", __LINE__), exit(1)))
#define OK(call) CHECK((call) == VK_SUCCESS)
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name

static VkDevice device;
static VkCommandBuffer commands;
static VkBuffer buffer;

INLINED void fill_inlined(void) {
    FILL(commands, buffer);
}

NOT_INLINED static void wrapper(void) {
    FILL(commands, buffer);
}

NOT_INLINED static void record_shadows(void) {
    for (int i = 0; i < 2; i++)
        wrapper(); // shadows
    NO_TAIL_CALL;
}

NOT_INLINED static void record_scene(void) {
    for (int i = 0; i < 3; i++)
        wrapper(); // scene
    NO_TAIL_CALL;
}

NOT_INLINED void exported(void) {
    fill_inlined(); // inlined
    record_shadows();
    record_scene();
    NO_TAIL_CALL;
}

NOT_INLINED static void descend(int depth) {
    depth ? descend(depth - 1) : wrapper();
    NO_TAIL_CALL;
}

NOT_INLINED static void in_fiber(void) {
    volatile char several_pages[20000];
    several_pages[0] = 0;
    wrapper();
    several_pages[1] = several_pages[0];
}

// Its stack lies between pages that cannot be read.
static void run_fiber(void) {
    enum { GUARD = 1 << 16, SIZE = 1 << 20 };
    char *memory = mmap(0, SIZE + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(memory + GUARD, SIZE, PROT_READ | PROT_WRITE) == 0);
    static ucontext_t fiber, back;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = memory + GUARD, .ss_size = SIZE};
    fiber.uc_link = &back;
    makecontext(&fiber, in_fiber, 0);
    swapcontext(&back, &fiber);
}

// x86-64 code that is in no file, and whose frame pointer leads nowhere.
static void run_jit(void) {
    // push rbp; mov rbp, rsi; call rdi; pop rbp; ret
    static const unsigned char code[] = {0x55, 0x48, 0x89, 0xf5, 0xff, 0xd7, 0x5d, 0xc3};
    void *memory = mmap(0, sizeof code, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(memcpy(memory, code, sizeof code), sizeof code, PROT_READ | PROT_EXEC) == 0);
    ((void (*)(void (*)(void), size_t))memory)(wrapper, 0x7ffffffff000);
}

static void run_library(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library);
    void (*record)(VkCommandBuffer, VkBuffer) = dlsym(library, "record");
    printf("%p\n", (void *)record);
    record(commands, buffer);
    CHECK(dlclose(library) == 0);
}

NOT_INLINED static VkDeviceMemory make_buffer(void) {
    VkBufferCreateInfo info = {TYPE(BUFFER_CREATE_INFO), .size = 256, .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    OK(vkCreateBuffer(device, &info, 0, &buffer)); // creation
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    VkMemoryAllocateInfo allocation = {TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = needs.size,
                                       .memoryTypeIndex = __builtin_ctz(needs.memoryTypeBits)};
    VkDeviceMemory memory;
    OK(vkAllocateMemory(device, &allocation, 0, &memory));
    OK(vkBindBufferMemory(device, buffer, memory, 0));
    return memory;
}

int main(int count, char **arguments) {
    const char *extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo instance_info = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application,
                                          .enabledExtensionCount = 1, .ppEnabledExtensionNames = &extension};
    VkInstance instance;
    OK(vkCreateInstance(&instance_info, 0, &instance));
    VkPhysicalDevice gpu;
    CHECK(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &gpu) >= 0);
    VkDeviceQueueCreateInfo queues = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo device_info = {TYPE(DEVICE_CREATE_INFO), .queueCreateInfoCount = 1, .pQueueCreateInfos = &queues};
    OK(vkCreateDevice(gpu, &device_info, 0, &device));
    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    VkDeviceMemory memory = make_buffer();
    VkCommandPool pool;
    OK(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){TYPE(COMMAND_POOL_CREATE_INFO)}, 0, &pool));
    VkCommandBufferAllocateInfo one = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = pool, .commandBufferCount = 1};
    OK(vkAllocateCommandBuffers(device, &one, &commands));
    OK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));

    PFN_vkCmdInsertDebugUtilsLabelEXT insert = (void *)vkGetInstanceProcAddr(instance, "vkCmdInsertDebugUtilsLabelEXT");
    insert(commands, &(VkDebugUtilsLabelEXT){TYPE(DEBUG_UTILS_LABEL_EXT), .pLabelName = "here"}); // label
    exported();
    for (int i = 1; i < count; i++) {
        if (!strcmp(arguments[i], "fiber")) run_fiber();
        else if (!strcmp(arguments[i], "deep")) descend(500);
        else if (!strcmp(arguments[i], "jit")) run_jit();
        else run_library(arguments[i]);
    }

    OK(vkEndCommandBuffer(commands));
    VkSubmitInfo submit = {TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
    OK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE)); // submit
    OK(vkDeviceWaitIdle(device));
    vkDestroyCommandPool(device, pool, 0);
    vkDestroyBuffer(device, buffer, 0);
    vkFreeMemory(device, memory, 0);
    vkDestroyDevice(device, 0);
    vkDestroyInstance(instance, 0);
}
