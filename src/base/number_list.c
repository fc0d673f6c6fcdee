#include "base/number_list.h"

static void close_stretch(struct number_list *list)
{
    if (!list->count)
        return;
    if (list->text.count)
        buffer_add_char(&list->text, ',');
    buffer_add_decimal(&list->text, list->first);
    if (list->last == list->first)
        return;
    buffer_add_char(&list->text, '-');
    buffer_add_decimal(&list->text, list->last);
}

void number_list_add(struct number_list *list, int64_t number)
{
    if (list->count && number == list->last)
        return;
    if (!list->count || number - 1 != list->last) {
        close_stretch(list);
        list->first = number;
    }
    list->last = number;
    list->count++;
}

char *number_list_finish(struct number_list *list)
{
    close_stretch(list);
    return buffer_text(&list->text);
}
