#include "base/sha256.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { BLOCK = 64, ROUNDS = 64, WORDS = 8 };

struct hashing {
    uint32_t state[WORDS], constants[ROUNDS];
};

static uint32_t fraction_bits(double number)
{
    return (uint32_t)((number - floor(number)) * 0x1p32);
}

/* The standard takes its numbers from the roots of the first primes. */
static void begin(struct hashing *hashing)
{
    for (unsigned number = 2, found = 0; found < ROUNDS; number++) {
        unsigned factor = 2;
        while (factor * factor <= number && number % factor)
            factor++;
        if (factor * factor <= number)
            continue;
        if (found < WORDS)
            hashing->state[found] = fraction_bits(sqrt(number));
        hashing->constants[found++] = fraction_bits(cbrt(number));
    }
}

static uint32_t rotate(uint32_t word, unsigned bits)
{
    return word >> bits | word << (32 - bits);
}

static void add_block(struct hashing *hashing, const char *block)
{
    uint32_t schedule[ROUNDS], v[WORDS];
    memcpy(schedule, block, BLOCK);
    memcpy(v, hashing->state, sizeof v);
    for (size_t i = 0; i < ROUNDS; i++) {
        if (i < BLOCK / sizeof *schedule) {
            schedule[i] = be32toh(schedule[i]);
        } else {
            uint32_t far = schedule[i - 15], near = schedule[i - 2];
            schedule[i] = schedule[i - 16] + (rotate(far, 7) ^ rotate(far, 18) ^ far >> 3) +
                          schedule[i - 7] + (rotate(near, 17) ^ rotate(near, 19) ^ near >> 10);
        }
        uint32_t first = v[7] + (rotate(v[4], 6) ^ rotate(v[4], 11) ^ rotate(v[4], 25)) +
                         ((v[4] & v[5]) ^ (~v[4] & v[6])) + hashing->constants[i] + schedule[i];
        uint32_t second = (rotate(v[0], 2) ^ rotate(v[0], 13) ^ rotate(v[0], 22)) +
                          ((v[0] & v[1]) ^ (v[0] & v[2]) ^ (v[1] & v[2]));
        for (size_t word = WORDS - 1; word; word--)
            v[word] = v[word - 1];
        v[4] += first;
        v[0] = first + second;
    }
    for (size_t word = 0; word < WORDS; word++)
        hashing->state[word] += v[word];
}

struct sha256_text sha256_of(struct view bytes)
{
    struct hashing hashing;
    uint64_t bits = htobe64(8 * (uint64_t)bytes.size);
    begin(&hashing);
    while (bytes.size >= BLOCK)
        add_block(&hashing, view_take(&bytes, BLOCK).at);

    char last[2 * BLOCK] = {0};
    size_t rest = bytes.size, size = rest + 1 + sizeof bits <= BLOCK ? BLOCK : 2 * BLOCK;
    view_copy(&bytes, last, rest);
    last[rest] = (char)0x80;
    memcpy(last + size - sizeof bits, &bits, sizeof bits);
    for (size_t at = 0; at < size; at += BLOCK)
        add_block(&hashing, last + at);

    struct sha256_text sum;
    for (size_t word = 0; word < WORDS; word++)
        snprintf(sum.text + 8 * word, 9, "%08" PRIx32, hashing.state[word]);
    return sum;
}
