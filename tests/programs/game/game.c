/* Presents a frame for each letter of its argument, with the shaders in the current folder.
 *
 *   .  a usual frame       C  one that the CPU binds      G  one that the GPU binds
 *   O  a pass and a dispatch that are independent         B  the same, with a barrier between
 *
 * These stall: c compiles, a allocates, f waits for a fence, i reads, and p loses its CPU. */
#define _GNU_SOURCE
#define VK_USE_PLATFORM_XCB_KHR
#include <pthread.h>
#include <sched.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

#include "engine.h"

enum { MS = 1000000, STALL = 150 * MS, MOST_IMAGES = 8, HOGS = 4, HEAVY = 2000 };

static struct {
    VkSwapchainKHR swapchain;
    VkFramebuffer targets[MOST_IMAGES], offscreen;
    VkSemaphore acquired, drawn[MOST_IMAGES];
    VkPipelineShaderStageCreateInfo compute_stage;
    VkPipeline waves, particles;
} game;

static int64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (int64_t)time.tv_sec * 1000 * MS + time.tv_nsec;
}

static VkSurfaceKHR open_window(void)
{
    xcb_connection_t *server = xcb_connect(NULL, NULL);
    if (xcb_connection_has_error(server)) {
        fputs("no display\n", stderr);
        exit(1);
    }
    const xcb_screen_t *screen = xcb_setup_roots_iterator(xcb_get_setup(server)).data;
    VkXcbSurfaceCreateInfoKHR info = {VK_STRUCTURE_TYPE_XCB_SURFACE_CREATE_INFO_KHR, NULL, 0,
                                      server, xcb_generate_id(server)};
    VkSurfaceKHR surface;
    xcb_create_window(server, XCB_COPY_FROM_PARENT, info.window, screen->root, 0, 0, SIDE, SIDE, 0,
                      XCB_WINDOW_CLASS_INPUT_OUTPUT, screen->root_visual, 0, NULL);
    xcb_map_window(server, info.window);
    CHECK(vkCreateXcbSurfaceKHR(engine.instance, &info, NULL, &surface));
    return surface;
}

static void create_swapchain(void)
{
    VkSwapchainCreateInfoKHR info = {VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                                     .surface = open_window(),
                                     .minImageCount = 3,
                                     .imageFormat = FORMAT,
                                     .imageExtent = {SIDE, SIDE},
                                     .imageArrayLayers = 1,
                                     .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                                     .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                                     .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                                     .presentMode = VK_PRESENT_MODE_FIFO_KHR};
    VkSemaphoreCreateInfo semaphore = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    VkImage images[MOST_IMAGES];
    uint32_t count = MOST_IMAGES;
    CHECK(vkCreateSwapchainKHR(engine.device, &info, NULL, &game.swapchain));
    CHECK(vkGetSwapchainImagesKHR(engine.device, game.swapchain, &count, images));
    CHECK(vkCreateSemaphore(engine.device, &semaphore, NULL, &game.acquired));
    for (uint32_t i = 0; i < count; i++) {
        game.targets[i] = engine_target(images[i]);
        CHECK(vkCreateSemaphore(engine.device, &semaphore, NULL, &game.drawn[i]));
    }
}

static void simulate(int milliseconds)
{
    int64_t end = now(CLOCK_THREAD_CPUTIME_ID) + (int64_t)milliseconds * MS;
    while (now(CLOCK_THREAD_CPUTIME_ID) < end)
        for (volatile int i = 0; i < 10000; i++)
            ;
}

static void load_level(void)
{
    uint64_t content;
    int file = timerfd_create(CLOCK_MONOTONIC, 0);
    timerfd_settime(file, 0, &(struct itimerspec){.it_value.tv_nsec = STALL}, NULL);
    if (read(file, &content, sizeof content) < 0)
        exit(1);
    close(file);
}

static void *hog(void *end)
{
    while (now(CLOCK_MONOTONIC) < *(const int64_t *)end)
        ;
    return NULL;
}

static void share_cpu_until(int64_t end)
{
    static int64_t shared_end;
    cpu_set_t all, one;
    pthread_t thread;
    shared_end = end;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_getaffinity(0, sizeof all, &all);
    sched_setaffinity(0, sizeof one, &one);
    for (int i = 0; i < HOGS; i++)
        if (pthread_create(&thread, NULL, hog, &shared_end) == 0)
            pthread_detach(thread);
    hog(&shared_end);
    sched_setaffinity(0, sizeof all, &all);
}

/* Where one call is too quick on this driver, it is made until the time is up. */
static void stall(char cause)
{
    int64_t end = now(CLOCK_MONOTONIC) + STALL;
    if (cause == 'i')
        load_level();
    if (cause == 'p')
        share_cpu_until(end);
    for (uint32_t width = 0; cause == 'c' && now(CLOCK_MONOTONIC) < end; width++)
        engine_name(compute_pipeline(game.compute_stage, 1 + width % 512), "late effect");
    while (cause == 'a' && now(CLOCK_MONOTONIC) < end)
        vkFreeMemory(engine.device, engine_allocate(64 << 20), NULL);
    while (cause == 'f' && now(CLOCK_MONOTONIC) < end) {
        commands_begin();
        commands_draw(game.offscreen, &game.waves, 1, 4 * HEAVY);
        commands_submit(VK_NULL_HANDLE, VK_NULL_HANDLE);
        commands_await();
    }
}

static void render(char letter)
{
    uint32_t image;
    bool has_both = letter == 'O' || letter == 'B';
    CHECK(vkAcquireNextImageKHR(engine.device, game.swapchain, UINT64_MAX, game.acquired,
                                VK_NULL_HANDLE, &image));
    commands_begin();
    if (has_both)
        commands_dispatch(game.particles, 64, HEAVY);
    if (letter == 'B')
        vkCmdPipelineBarrier(engine.commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                             VK_PIPELINE_STAGE_VERTEX_SHADER_BIT, 0, 0, NULL, 0, NULL, 0, NULL);
    commands_draw(game.targets[image], &game.waves, 1,
                  letter == 'G' ? 4 * HEAVY
                  : has_both    ? HEAVY
                                : 1);
    commands_submit(game.acquired, game.drawn[image]);
    commands_await();
    VkPresentInfoKHR present = {VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                                NULL,
                                1,
                                &game.drawn[image],
                                1,
                                &game.swapchain,
                                &image};
    CHECK(vkQueuePresentKHR(engine.queue, &present));
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    engine_start((const char *[]){"VK_KHR_swapchain", NULL}, NULL, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    create_swapchain();
    game.offscreen = engine_offscreen_target();
    game.compute_stage = shader_stage(VK_SHADER_STAGE_COMPUTE_BIT, "particles.comp.spv");
    game.particles = compute_pipeline(game.compute_stage, 8);
    game.waves = graphics_pipeline("triangle.vert.spv", "waves.frag.spv");
    engine_name(game.particles, "particles");
    engine_name(game.waves, "waves");
    for (const char *letter = argv[1]; *letter; letter++) {
        stall(*letter);
        simulate(*letter == 'C' ? 25 : *letter == '.' ? 3 : 0);
        render(*letter);
    }
    CHECK(vkDeviceWaitIdle(engine.device));
    return 0;
}
