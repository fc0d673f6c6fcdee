#include "server/request.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <zlib.h>

#include "base/text.h"
#include "export/json_writer.h"

#define WORTH_COMPRESSING (4 * KIB)

void request_refuse(struct request *request, unsigned status, const char *format, ...)
{
    if (!request_is_good(request))
        return;
    request->status = status;
    va_list arguments;
    va_start(arguments, format);
    char *message = xvformat(format, arguments);
    va_end(arguments);
    error_set(&request->refusal, "%s", message);
    free(message);
}

bool request_has(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value_n(request->connection, MHD_GET_ARGUMENT_KIND, name,
                                         strlen(name), NULL, NULL) == MHD_YES;
}

const char *request_text(struct request *request, const char *name)
{
    const char *value = NULL;
    size_t size = 0;
    MHD_lookup_connection_value_n(request->connection, MHD_GET_ARGUMENT_KIND, name, strlen(name),
                                  &value, &size);
    if (value && strlen(value) != size)
        request_refuse(request, MHD_HTTP_BAD_REQUEST, "'%s' holds a NUL", name);
    return value && strlen(value) == size ? value : "";
}

int64_t request_int(struct request *request, const char *name, int64_t least, int64_t most)
{
    const char *text = request_text(request, name);
    char *end;
    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    if (end != text && !*end && !errno && value >= least && value <= most)
        return value;
    request_refuse(request, MHD_HTTP_BAD_REQUEST,
                   "'%s' must be a whole number from %" PRId64 " to %" PRId64, name, least, most);
    return least;
}

int64_t request_int_if_given(struct request *request, const char *name, int64_t least, int64_t most)
{
    return request_has(request, name) ? request_int(request, name, least, most) : least;
}

int request_choice(struct request *request, const char *name, const char *const *choices)
{
    const char *text = request_text(request, name);
    for (int i = 0; choices[i]; i++)
        if (strcmp(text, choices[i]) == 0)
            return i;
    if (request_has(request, name))
        request_refuse(request, MHD_HTTP_BAD_REQUEST, "'%s' cannot be '%s'", name, text);
    return 0;
}

struct filter request_window(struct request *request)
{
    struct filter window = FILTER_ALL;
    if (request_has(request, "from"))
        window.min_end = request_int(request, "from", -FURTHEST_TIME, FURTHEST_TIME);
    if (request_has(request, "to"))
        window.max_ts = request_int(request, "to", -FURTHEST_TIME, FURTHEST_TIME);
    if (window.min_end > window.max_ts)
        request_refuse(request, MHD_HTTP_BAD_REQUEST, "'to' lies before 'from'");
    return window;
}

uint32_t request_row(struct request *request)
{
    return (uint32_t)request_int_if_given(request, "row", 0,
                                          (int64_t)request->outline->rows.count - 1);
}

static bool compress_body(struct buffer *body)
{
    enum { GZIP_WINDOW = 15 + 16, MEMORY_LEVEL = 8 };
    z_stream stream = {.next_in = (Bytef *)body->items, .avail_in = (uInt)body->count};
    if (body->count > INT32_MAX || deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW,
                                                MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return false;
    struct buffer packed = {0};
    stream.avail_out = (uInt)deflateBound(&stream, body->count);
    stream.next_out = buffer_grow(&packed, stream.avail_out);
    bool is_whole = deflate(&stream, Z_FINISH) == Z_STREAM_END;
    packed.count = stream.total_out;
    deflateEnd(&stream);
    free(is_whole ? body->items : packed.items);
    if (is_whole)
        *body = packed;
    return is_whole;
}

static const char *write_refusal(struct request *request, const char *content_type)
{
    struct buffer message = {0}, *body = &request->body;
    text_add_repaired(&message, request->refusal.message);
    body->count = 0;
    if (strstr(content_type, "json")) {
        json_open(body, NULL, '{');
        json_add_text(body, "error", buffer_text(&message));
        json_close(body, '}');
    } else {
        buffer_format(body, "tutti view: %s.\n", buffer_text(&message));
        content_type = "text/plain; charset=utf-8";
    }
    vec_free(&message);
    return content_type;
}

enum MHD_Result request_reply(struct request *request, const char *content_type)
{
    if (!request_is_good(request))
        content_type = write_refusal(request, content_type);
    const char *encodings =
        MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, "Accept-Encoding");
    bool is_packed = request->body.count > WORTH_COMPRESSING && encodings &&
                     strstr(encodings, "gzip") && compress_body(&request->body);
    struct MHD_Response *response = MHD_create_response_from_buffer(
        request->body.count, buffer_text(&request->body), MHD_RESPMEM_MUST_FREE);
    request->body = (struct buffer){0};
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", content_type);
    MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(response, "Referrer-Policy", "no-referrer");
    if (is_packed)
        MHD_add_response_header(response, "Content-Encoding", "gzip");
    if (request->status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(response, "Allow", "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(request->connection, request->status, response);
    MHD_destroy_response(response);
    return result;
}
