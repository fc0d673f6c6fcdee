/* Windows, swapchains and frames. */
#pragma once

#include "probe/vulkan/layer.h"

/* Does nothing but the first time. */
void present_begin_first_frame(void);
/* Ours for a function that makes an X11 surface, which the registry's lists lack; else NULL. */
PFN_vkVoidFunction present_find_surface_function(const char *name);
