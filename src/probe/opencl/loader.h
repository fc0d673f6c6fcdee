/* A loader without layers never calls us, so it is caught as it looks for drivers. */
#pragma once

/* For each name that the program looks up in its environment. */
void loader_notice_lookup(const char *name);
