/* The file that makes the probe an implicit layer, which lies above all that the user names and
 * does not depend on their layer paths. It is written for each recording, so that it names the
 * very probe that the program has loaded. */
#pragma once

#include "record/recorder.h"

#define VULKAN_LAYER_SWITCH "TUTTI_NO_VULKAN_LAYER"

/* Does nothing unless Vulkan is among the sources. */
bool vulkan_manifest_write(const char *folder, const struct record_options *options,
                           struct error *error);
/* Also if there is none. */
void vulkan_manifest_remove(const char *folder);
