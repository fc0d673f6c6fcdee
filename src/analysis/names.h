/* Names as people want to read them. */
#pragma once

#include "base/buffer.h"
#include "base/interner.h"

/* Adds a range's name without the parts that number its instances: PyTorch's ", op_id = 7",
 * ", seq = 7" and ", input_op_ids = [...]", a final "#7", and the number of "step 7". */
void range_name_add_short(struct buffer *out, const char *name);

/* The function's own name, without namespaces, template arguments or parameters. */
struct view kernel_base_name(const char *full);

/* The kernels of one table or view. A zeroed set is empty.
 *
 * A C++ name is cut down to the function's own name, and those words of its template arguments,
 * parameters and namespaces that tell it from the others in the set. Other names stay as they
 * are. Different names never get the same short one. */
struct kernel_names {
    struct interner full, shortened;
    VEC(const char *) short_of_full;
};

void kernel_names_add(struct kernel_names *names, const char *full);
/* Call it once, after the last name was added. */
void kernel_names_shorten(struct kernel_names *names);
/* Lasts as long as the set. A name that is not in it comes back as it is. */
const char *kernel_names_get(const struct kernel_names *names, const char *full);
void kernel_names_free(struct kernel_names *names);
