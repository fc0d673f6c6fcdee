#include "store/block.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "reports are little-endian");

/* A fuzzer would never get past them. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define CHECKS_SUMS false
#else
#define CHECKS_SUMS true
#endif

static const char file_magic[8] = "\x89TUTTI\r\n";
static const char block_magic[4] = "\xf7TBK";

struct file_header {
    char magic[8];
    uint32_t version;
    uint32_t checksum; /* of the fields above */
    uint32_t write_error; /* the one field written in place: a full disk has room for no other */
    uint32_t reserved;
};

struct block_header {
    char magic[4];
    uint32_t checksum; /* of the fields below and the payload */
    uint32_t size;
    uint8_t type, flags;
    uint16_t reserved;
};

_Static_assert(sizeof(struct file_header) == BLOCK_FIRST_OFFSET, "file layout");
_Static_assert(sizeof(struct block_header) == 16, "file layout");

static uint32_t header_checksum(const struct file_header *header)
{
    return (uint32_t)crc32_z(0, (const Bytef *)header, offsetof(struct file_header, checksum));
}

static uint32_t block_checksum(const struct block_header *header, const char *payload)
{
    size_t skipped = offsetof(struct block_header, size);
    uLong sum = crc32_z(0, (const Bytef *)header + skipped, sizeof *header - skipped);
    return (uint32_t)(header->size ? crc32_z(sum, (const Bytef *)payload, header->size) : sum);
}

bool block_has_file_magic(struct view head)
{
    return head.size && memcmp(head.at, file_magic, MIN(sizeof file_magic, head.size)) == 0;
}

void block_file_create(struct block_file *file, int fd)
{
    struct file_header header = {.version = FORMAT_VERSION};
    memcpy(header.magic, file_magic, sizeof file_magic);
    header.checksum = header_checksum(&header);
    *file = (struct block_file){.fd = fd, .size = sizeof header};
    if (!file_write_at(fd, &header, sizeof header, 0))
        file->write_error = errno ? errno : EIO;
}

static bool starts_with_block(const struct block_file *file)
{
    struct block first = {0};
    bool found = block_read(file, BLOCK_FIRST_OFFSET, &first);
    vec_free(&first.payload);
    return found;
}

bool block_file_open(struct block_file *file, int fd, struct error *error)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return fail(error, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(error, "it is %s", S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    *file = (struct block_file){.fd = fd, .size = (uint64_t)status.st_size};
    if (!file->size)
        return fail(error, "the file is empty");

    struct file_header header = {0};
    if (!file_read_at(fd, &header, MIN(sizeof header, file->size), 0))
        return fail(error, "%s", strerror(errno ? errno : EIO));
    bool has_magic = block_has_file_magic(view_of(&header, MIN(sizeof header, file->size)));
    if (has_magic && file->size < sizeof header)
        return fail(error, "the report is truncated within its header");
    if (!has_magic && !starts_with_block(file))
        return fail(error, "it is not a Tutti report");
    file->header_damaged = header.checksum != header_checksum(&header);
    if (!file->header_damaged && header.version > FORMAT_VERSION)
        return fail(error, "it has format version %u, and this Tutti reads up to %d; upgrade Tutti",
                    header.version, FORMAT_VERSION);
    file->write_error = (int)(header.write_error & 0xfff);
    return true;
}

static void stop_writing(struct block_file *file, int cause)
{
    file->write_error = cause ? cause : EIO;
    /* Both may fail too. Recovery then finds a torn block, and cannot name the cause. */
    if (ftruncate(file->fd, (off_t)file->size) == 0)
        file_write_at(file->fd, &file->write_error, sizeof(uint32_t),
                      offsetof(struct file_header, write_error));
}

uint64_t block_append(struct block_file *file, enum block_type type, unsigned flags,
                      struct view payload)
{
    uint64_t offset = file->size;
    if (file->write_error)
        return offset;
    struct block_header header = {
        .size = (uint32_t)payload.size, .type = (uint8_t)type, .flags = (uint8_t)flags};
    memcpy(header.magic, block_magic, sizeof block_magic);
    header.checksum = block_checksum(&header, payload.at);

    struct buffer whole = {0};
    vec_reserve(&whole, sizeof header + payload.size);
    buffer_add(&whole, &header, sizeof header);
    buffer_add(&whole, payload.at, payload.size);
    if (payload.size > UINT32_MAX)
        stop_writing(file, EFBIG);
    else if (file_write_at(file->fd, whole.items, whole.count, offset))
        file->size += whole.count;
    else
        stop_writing(file, errno);
    vec_free(&whole);
    return offset;
}

bool block_read(const struct block_file *file, uint64_t offset, struct block *block)
{
    struct block_header header;
    if (offset > file->size || file->size - offset < sizeof header ||
        !file_read_at(file->fd, &header, sizeof header, offset) ||
        memcmp(header.magic, block_magic, sizeof block_magic) != 0 ||
        header.size > file->size - offset - sizeof header)
        return false;
    block->payload.count = 0;
    char *payload = buffer_grow(&block->payload, header.size);
    if (!file_read_at(file->fd, payload, header.size, offset + sizeof header) ||
        (CHECKS_SUMS && header.checksum != block_checksum(&header, payload)))
        return false;
    block->type = header.type;
    block->flags = header.flags;
    block->offset = offset;
    block->next_offset = offset + sizeof header + header.size;
    return true;
}

bool block_scan(const struct block_file *file, uint64_t offset, struct block *block)
{
    if (block_read(file, offset, block))
        return true;
    char window[16 * KIB];
    for (; offset + sizeof(struct block_header) <= file->size;
         offset += sizeof window - sizeof block_magic) {
        size_t size = MIN(sizeof window, file->size - offset);
        if (!file_read_at(file->fd, window, size, offset))
            continue;
        for (const char *at = window;
             (at = memmem(at, size - (size_t)(at - window), block_magic, sizeof block_magic)); at++)
            if (block_read(file, offset + (uint64_t)(at - window), block))
                return true;
    }
    return false;
}

void block_append_trailer(struct block_file *file, uint64_t footer_offset)
{
    block_append(file, BLOCK_TRAILER, 0, view_of(&footer_offset, sizeof footer_offset));
}

bool block_read_footer(const struct block_file *file, struct block *block)
{
    uint64_t footer_offset;
    uint64_t trailer_offset = file->size - sizeof(struct block_header) - sizeof footer_offset;
    if (!block_read(file, trailer_offset, block) || block->type != BLOCK_TRAILER)
        return false;
    struct view payload = buffer_view(&block->payload);
    return view_copy(&payload, &footer_offset, sizeof footer_offset) &&
           block_read(file, footer_offset, block) && block->type == BLOCK_FOOTER;
}
