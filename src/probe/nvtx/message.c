#include "probe/nvtx/message.h"

#include <sys/mman.h>

#include "base/utf8.h"
#include "probe/nvtx/abi.h"

enum { MAPPED_BYTES = WIRE_TEXT_LIMIT + 2 * UTF8_LONGEST };

/* False if the string did not fit. */
static bool convert(struct text *text, char *out, size_t capacity, const wchar_t *wide)
{
    *text = (struct text){out, 0};
    for (; *wide && text->length + UTF8_LONGEST <= capacity; wide++)
        text->length += utf8_encode(out + text->length, (uint32_t)*wide);
    return !*wide;
}

void message_from_wide(struct message *message, const wchar_t *wide)
{
    message->text = text_of(NULL);
    message->mapped = NULL;
    if (!wide || convert(&message->text, message->local, sizeof message->local, wide))
        return;
    KEEP_ERRNO;
    message->mapped = guest_map(MAPPED_BYTES, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (message->mapped)
        convert(&message->text, message->mapped, MAPPED_BYTES, wide);
}

void message_from_attributes(struct message *message, int32_t type, const void *value)
{
    message->mapped = NULL;
    if (type == NVTX_ABI_MESSAGE_ASCII)
        message->text = text_of(value);
    else if (type == NVTX_ABI_MESSAGE_WIDE)
        message_from_wide(message, value);
    else if (type == NVTX_ABI_MESSAGE_REGISTERED)
        message->text = value ? *(const struct text *)value : text_of(NULL);
    else
        message->text = (struct text){"", 0}; /* an event needs no message */
}

void message_release(struct message *message)
{
    if (message->mapped)
        syscall(SYS_munmap, message->mapped, MAPPED_BYTES);
}

const struct text *message_register(struct text text)
{
    struct text *copy = text.bytes ? guest_alloc(sizeof *copy + text.length + 1) : NULL;
    if (copy)
        *copy = (struct text){memcpy(copy + 1, text.bytes, text.length), text.length};
    return copy;
}
