/* NVDEC, NVENC and nvJPEG. */
#pragma once

#include "probe/libraries/target.h"

struct video_function;

/* NULL unless the probe exports a hook of that name. It calls nothing, not even libc. */
struct video_function *video_function_named(const char *name);

/* What the program should call in place of `target`, which is that function in some library. */
void *video_wrap(struct video_function *function, void *target);
