#pragma once
static inline void python_join(void)
{
}
static inline void python_leave(void)
{
}
