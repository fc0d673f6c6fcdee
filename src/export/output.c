#include "export/output.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <unistd.h>

#include "base/progress.h"
#include "base/units.h"

void output_flush(struct output *output)
{
    if (output->pending.count && isatty(output->fd))
        progress_hide();
    for (size_t done = 0; done < output->pending.count && !output->failure;) {
        ssize_t size =
            write(output->fd, output->pending.items + done, output->pending.count - done);
        if (size >= 0)
            done += (size_t)size;
        else if (errno == EAGAIN) /* a traced program may have left the terminal non-blocking */
            poll(&(struct pollfd){.fd = output->fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            output->failure = errno;
    }
    output->pending.count = 0;
}

void output_json_real(struct buffer *out, double value)
{
    buffer_add_text(out, isfinite(value) ? format_real(value).text : "null");
}
