#pragma once

#include "base/view.h"

/* The viewer, as one HTML file. The build makes it from viewer/. */
struct view page_html(void);
