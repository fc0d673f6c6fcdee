/* Garbage collections, through gc.callbacks. */
#pragma once

void collector_start(void);
void collector_stop(void);
