#include "server/page.h"

__asm__(".pushsection .rodata\n"
        "page_start:\n"
        ".incbin \"" VIEWER_PAGE "\"\n"
        "page_end:\n"
        ".popsection");

extern const char page_start[], page_end[];

struct view page_html(void)
{
    return view_of(page_start, (size_t)((uintptr_t)page_end - (uintptr_t)page_start));
}
