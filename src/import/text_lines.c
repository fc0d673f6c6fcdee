#include "import/text_lines.h"

const struct repair repair_unusable_line = {SEVERITY_LOSS, "unusable_line",
                                            "lines that are not of the format were left out"};

void trim_end(char *text)
{
    for (size_t size = strlen(text); size && is_blank(text[size - 1]);)
        text[--size] = '\0';
}

char *head_next_line(struct view *head, struct buffer *line)
{
    if (!head->size)
        return NULL;
    size_t size = 0;
    while (size < head->size && head->at[size] != '\n' && head->at[size] != '\r')
        size++;
    line->count = 0;
    buffer_add(line, view_take(head, size).at, size);
    bool is_crlf = head->size >= 2 && memcmp(head->at, "\r\n", 2) == 0;
    view_take(head, is_crlf ? 2 : MIN(head->size, 1));
    trim_end(buffer_text(line));
    return line->items;
}

uint32_t import_truncated_root(struct importer *importer)
{
    static const struct repair truncated = {SEVERITY_LOSS, "stack_truncated",
                                            "stacks lost their outer frames"};
    import_count(importer, &truncated, 1);
    return model_stack(importer->model, 0, &(struct location){.function = "[truncated]"});
}
