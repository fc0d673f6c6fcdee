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
    const __m128i places = _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    for (size_t unit = 0; unit < SHORT_TEXT_UNITS; unit++) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)text + unit);
        int zeros = _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128()));
        if (zeros) {
            __m128i kept = _mm_cmplt_epi8(places, _mm_set1_epi8((char)__builtin_ctz(zeros)));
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
