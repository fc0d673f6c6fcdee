/* Hears of the end of code objects, whose addresses others may then take. */
#pragma once

#include "probe/python/api.h"

/* Once for each start of the interpreter. The listener may be called on any thread. */
void code_ends_listen(void (*listener)(object *code));
/* Makes sure that the listener hears of this one, or else that it never ends. */
void code_ends_watch(object *code);
