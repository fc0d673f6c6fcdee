#pragma once

#include <stdbool.h>

/* Opens the address with $BROWSER, or with xdg-open if there is a display. False if neither is
 * there. It does not wait, and the browser outlives this command. */
bool browser_open(const char *address);
