#pragma once

#include <cupti.h>

void log_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
