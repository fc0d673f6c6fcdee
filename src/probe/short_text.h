/* Copies a short string and finds its end in one go, a unit at a time. */
#pragma once

#include "base/macros.h"
#include "wire/records.h"

enum { SHORT_TEXT_UNITS = 4, SMALLEST_PAGE = 4096 };

#if defined(__SSE2__) && !defined(__SANITIZE_ADDRESS__)
#include <emmintrin.h>

/* Gives the units written, the last one padded with zeros; or 0 if the string is not short.
 * It may read past the string's end, but never into another page. */
static ALWAYS_INLINE size_t copy_short_text(void *out, const char *text)
{
    if (UNLIKELY((uintptr_t)text % SMALLEST_PAGE > SMALLEST_PAGE - SHORT_TEXT_UNITS * WIRE_UNIT))
        return 0;
    static const uint64_t ones_then_zeros[4] = {UINT64_MAX, UINT64_MAX};
    for (size_t unit = 0; unit < SHORT_TEXT_UNITS; unit++) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)text + unit);
        int zeros = _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128()));
        if (LIKELY(zeros)) {
            const char *mask = (const char *)&ones_then_zeros[2] - __builtin_ctz(zeros);
            __m128i kept = _mm_loadu_si128((const __m128i *)mask);
            _mm_store_si128((__m128i *)out + unit, _mm_and_si128(bytes, kept));
            return unit + 1;
        }
        _mm_store_si128((__m128i *)out + unit, bytes);
    }
    return 0;
}
#else
static ALWAYS_INLINE size_t copy_short_text(void *out, const char *text)
{
    size_t length = strnlen(text, (size_t)SHORT_TEXT_UNITS * WIRE_UNIT);
    size_t units = wire_text_units(length);
    if (units > SHORT_TEXT_UNITS)
        return 0;
    memset((char *)out + (units - 1) * WIRE_UNIT, 0, WIRE_UNIT);
    memcpy(out, text, length);
    return units;
}
#endif
