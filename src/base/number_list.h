/* Writes rising numbers as a list such as 0,4-7. A zeroed list is empty. */
#pragma once

#include "base/buffer.h"

struct number_list {
    struct buffer text;
    int64_t first, last; /* of the stretch that is not yet in the text */
    size_t count;
};

/* A repeat of the last one is left out. */
void number_list_add(struct number_list *list, int64_t number);
/* Gives the text, to free. */
char *number_list_finish(struct number_list *list);
