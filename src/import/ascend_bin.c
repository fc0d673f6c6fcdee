/* Ascend's visualize_data.bin: typed blocks, of which those that hold a Chrome trace are read. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "import/formats.h"

enum { BLOCK_SOURCE = 1, BLOCK_TRACE, BLOCK_TYPES = 64, SOURCE_PATH_BYTES = 4096, MARK = 0x5a };

struct __attribute__((packed)) header {
    uint64_t size; /* with the padding */
    uint8_t type, padding, version, mark;
};

static bool is_header(const struct header *header)
{
    return header->size < UINT64_C(1) << 40 && header->type < BLOCK_TYPES && header->padding < 4 &&
           header->padding <= header->size &&
           (header->mark == MARK || (!header->mark && header->type && header->size));
}

static bool recognizes_blocks(struct view head)
{
    struct header header;
    return view_copy(&head, &header, sizeof header) && is_header(&header) &&
           (header.mark || (head.size && strchr("{/", *head.at) && *head.at));
}

static bool copy_traces(int fd, int out, uint64_t *copied, struct importer *importer)
{
    char chunk[16 * KIB];
    struct header header;
    uint64_t offset = 0;
    while (file_read_at(fd, &header, sizeof header, offset) && is_header(&header)) {
        offset += sizeof header + (header.type == BLOCK_SOURCE ? SOURCE_PATH_BYTES : 0);
        uint64_t size = header.type == BLOCK_TRACE ? header.size - header.padding : 0;
        ssize_t got;
        for (uint64_t done = 0;
             done < size &&
             (got = pread(fd, chunk, MIN(size - done, sizeof chunk), (off_t)(offset + done))) > 0;
             done += got, *copied += got)
            if (!file_write_at(out, chunk, got, *copied))
                return fail(importer->error, "cannot write a scratch file: %s", strerror(errno));
        offset += header.size;
    }
    import_count(importer, &repair_cut_short, offset != (uint64_t)lseek(fd, 0, SEEK_END));
    return *copied ||
           fail(importer->error, "it is Ascend's visualize_data.bin, but holds no trace; "
                                 "those of `msprof op simulator` do");
}

static bool import_blocks(struct importer *importer)
{
    int fd = open(importer->path, O_RDONLY | O_CLOEXEC), traces = file_create_scratch(UINT64_MAX);
    uint64_t size = 0;
    bool is_read = copy_traces(fd, traces, &size, importer);
    if (is_read) {
        reader_close(&importer->reader);
        reader_open(&importer->reader, traces);
        is_read = chrome_json_format.import(importer);
    }
    close(traces);
    if (fd >= 0)
        close(fd);
    return is_read;
}

const struct import_format ascend_bin_format = {"ascend-bin", recognizes_blocks, import_blocks,
                                                .is_binary = true, .needs_path = true};
