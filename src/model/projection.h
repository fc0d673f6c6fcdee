#pragma once

#include "model/model.h"

/* Projects each range onto the streams whose work it launched, from the first start to the last
 * end, in a derived row under the stream. A range launched the work if the whole call lies
 * within it, on its thread. The model must be sealed; true if it needs sealing again. */
bool project_ranges(struct model *model);
