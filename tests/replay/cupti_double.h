/* Stands for libcupti where there is no GPU. It is built with NVIDIA's headers, gives a tool only
 * what that has enabled, and aborts when the tool breaks a documented rule.
 * CUPTI_DOUBLE may name a fault: taken, future, cuda_11, cuda_12_1, cuda_12_8, no_driver or
 * slow_flush. */
#pragma once

#include <cupti.h>
#include <stdbool.h>

bool double_has_fault(const char *name);

/* As the driver does when it initialises. */
void double_inject(void);

void double_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);
/* What the look-ups of ids will say of that handle. */
void double_set_id(const void *handle, uint64_t id);

/* 0 for a kind that no test uses. */
size_t double_record_size(CUpti_ActivityKind kind);
/* Copies it into a buffer, which goes to the tool when it is full, flushed or delivered. */
void double_add_record(const void *record);
bool double_wants_kernels(void);
void double_deliver(void);
void double_drop(size_t count);
/* Until it is called with false, only a forced flush delivers. */
void double_hold_buffers(bool holds);
/* Until a flush has taken a buffer, and has yet to deliver it. */
void double_await_slow_flush(void);

/* By the tool's clock. */
uint64_t double_now(void);
