#pragma once

#include "record/process.h"

/* Takes in the records that the ring has published, and gives their size. */
uint64_t ring_drain(struct process *process, struct ring_reader *ring, struct wire_ring *shared);
