// A layer for a program that prints no timings. It writes the time of each present, in milliseconds, to the file
// FRAME_CLOCK_FILE. If RenderDoc is in the process, it asks it for the frame FRAME_CLOCK_CAPTURE, as RenderDoc's own
// way to do that needs a network. It serves one instance and one device at a time.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <vulkan/vk_layer.h>

// From renderdoc_app.h.
enum { API_1_1_2 = 10102, SET_PATH_TEMPLATE = 11, TRIGGER_CAPTURE = 15 };

static PFN_vkGetInstanceProcAddr next_of_instance;
static PFN_vkGetDeviceProcAddr next_of_device;
static PFN_vkQueuePresentKHR next_present;
static VkInstance instance;
static FILE *times;
static int presents;

static void ask_renderdoc(void) {
    void *library = dlopen("librenderdoc.so", RTLD_NOW | RTLD_NOLOAD), **api;
    int (*get_api)(int, void ***) = library ? dlsym(library, "RENDERDOC_GetAPI") : NULL;
    if (get_api && get_api(API_1_1_2, &api)) {
        ((void (*)(const char *))api[SET_PATH_TEMPLATE])(getenv("FRAME_CLOCK_FILE"));
        ((void (*)(void))api[TRIGGER_CAPTURE])();
    }
}

static VKAPI_ATTR VkResult present(VkQueue queue, const VkPresentInfoKHR *info) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    fprintf(times, "%.3f\n", 1e3 * now.tv_sec + 1e-6 * now.tv_nsec);
    fflush(times);
    // RenderDoc starts a capture as a present returns.
    const char *wanted = getenv("FRAME_CLOCK_CAPTURE");
    if (wanted && ++presents == atoi(wanted))
        ask_renderdoc();
    return next_present(queue, info);
}

static VKAPI_ATTR VkResult create_instance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                                           VkInstance *made) {
    VkLayerInstanceCreateInfo *link = (void *)info->pNext;
    while (link->sType != VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO || link->function != VK_LAYER_LINK_INFO)
        link = (void *)link->pNext;
    next_of_instance = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    const char *path = getenv("FRAME_CLOCK_FILE");
    if (!times && !(path && (times = fopen(path, "w"))))
        return VK_ERROR_INITIALIZATION_FAILED;
    VkResult result = ((PFN_vkCreateInstance)next_of_instance(NULL, "vkCreateInstance"))(info, allocator, made);
    if (result == VK_SUCCESS)
        instance = *made;
    return result;
}

static VKAPI_ATTR VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                         const VkAllocationCallbacks *allocator, VkDevice *made) {
    VkLayerDeviceCreateInfo *link = (void *)info->pNext;
    while (link->sType != VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO || link->function != VK_LAYER_LINK_INFO)
        link = (void *)link->pNext;
    next_of_device = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    PFN_vkCreateDevice create = (PFN_vkCreateDevice)next_of_instance(instance, "vkCreateDevice");
    VkResult result = create(physical, info, allocator, made);
    if (result == VK_SUCCESS)
        next_present = (PFN_vkQueuePresentKHR)next_of_device(*made, "vkQueuePresentKHR");
    return result;
}

VKAPI_ATTR PFN_vkVoidFunction frame_clock_of_device(VkDevice device, const char *name) {
    if (!strcmp(name, "vkGetDeviceProcAddr"))
        return (PFN_vkVoidFunction)frame_clock_of_device;
    PFN_vkVoidFunction next = next_of_device(device, name);
    return next && !strcmp(name, "vkQueuePresentKHR") ? (PFN_vkVoidFunction)present : next;
}

VKAPI_ATTR PFN_vkVoidFunction frame_clock_of_instance(VkInstance handle, const char *name) {
    if (!strcmp(name, "vkGetInstanceProcAddr"))
        return (PFN_vkVoidFunction)frame_clock_of_instance;
    if (!strcmp(name, "vkCreateInstance"))
        return (PFN_vkVoidFunction)create_instance;
    if (!strcmp(name, "vkCreateDevice"))
        return (PFN_vkVoidFunction)create_device;
    return next_of_instance ? next_of_instance(handle, name) : NULL;
}
