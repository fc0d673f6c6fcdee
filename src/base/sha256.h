/* SHA-256, for names of content that other tools can work out too. */
#pragma once

#include "base/view.h"

struct sha256_text {
    char text[65];
};

/* As sha256sum prints it. */
struct sha256_text sha256_of(struct view bytes);
