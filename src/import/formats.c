#include "import/formats.h"

/* In the order of trying: the laxer a format's test, the later. */
static const struct import_format *const formats[] = {
    &sqlite_format,      &nsys_rep_format,    &ascend_bin_format, &chrome_json_format,
    &rocprof_csv_format, &perf_script_format, &folded_format,
};

#define MAGIC(offset, bytes) offset, bytes, sizeof(bytes) - 1

static const struct {
    size_t offset;
    const char *bytes;
    size_t size;
    const char *what;
} strangers[] = {
    {MAGIC(0, "PERFILE2"), "a perf.data file; run `perf script -i FILE > perf.txt`, and read that"},
    {MAGIC(0, "PK\3\4"), "a zip archive; unpack it first"},
    {MAGIC(257, "ustar"), "a tar archive; unpack it first"},
    {MAGIC(0, "\3757zXZ"), "packed with xz; unpack it first"},
    {MAGIC(0, "BZh"), "packed with bzip2; unpack it first"},
    {MAGIC(0, "\4\42\115\30"), "packed with lz4; unpack it first"},
    {MAGIC(0, "\177ELF"), "a program; `tutti profile` records those"},
    {MAGIC(0, "PAR1"), "a Parquet file, which Tutti does not read"},
    {MAGIC(0, "\211HDF"), "an HDF5 file, which Tutti does not read"},
    {MAGIC(0, "%PDF"), "a PDF document, not a trace"},
    {MAGIC(0, "\211PNG"), "a PNG image, not a trace"},
    {MAGIC(0, "<"), "HTML or XML, not a trace"},
    {MAGIC(0, "version https://git-lfs"), "a Git LFS pointer; run `git lfs pull`"},
};

static const char *name_stranger(struct view head)
{
    for (size_t i = 0; i < COUNT_OF(strangers); i++)
        if (head.size >= strangers[i].offset + strangers[i].size &&
            memcmp(head.at + strangers[i].offset, strangers[i].bytes, strangers[i].size) == 0)
            return strangers[i].what;
    return NULL;
}

static const struct import_format *try_formats(const struct reader *reader, bool binary)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i]->is_binary == binary && formats[i]->recognizes(reader_view(reader)))
            return formats[i];
    return NULL;
}

const struct import_format *format_recognize(struct reader *reader, struct error *error)
{
    const struct import_format *format = try_formats(reader, true);
    const char *stranger = name_stranger(reader_view(reader));
    if (!format)
        reader_expect_text(reader);
    /* Text may begin like anything, but has no NUL in its first block. */
    struct view head = reader_view(reader);
    bool is_text = !memchr(head.at, '\0', MIN(head.size, 512));
    bool is_markup = head.size > 1 && head.at[0] == '<' && strchr("!?", head.at[1]);
    if (!format && (is_text || !stranger) && head.size && !is_markup)
        format = try_formats(reader, false);
    if (format)
        return format;

    if (!head.size)
        error_set(error, reader->cut_short ? "its packing is damaged" : "the file is empty");
    else if (stranger)
        error_set(error, "it is %s", stranger);
    else if (!is_text && *head.at == '\n')
        error_set(error,
                  "it looks like a protobuf trace, such as Perfetto's, which Tutti does not read");
    else
        error_set(error,
                  "it is %s in no format that Tutti reads: a Tutti report, Chrome or PyTorch "
                  "JSON, Nsight Systems or nvprof SQLite, rocprofv3 JSON or CSV, perf script "
                  "text, or folded stacks",
                  is_text ? "text" : "binary data");
    return NULL;
}
