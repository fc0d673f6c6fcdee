#pragma once

#include "cli/options.h"

/* Reads the file that --kernel-classes or TUTTI_KERNEL_CLASSES names, if any. */
bool kernel_classes_read(const struct arguments *arguments, struct error *error);
