#include "analysis/simulation/hot_spots.h"
#include "server/routes.h"

static void add_numbers(struct buffer *out, const char *const *keys, const double *values,
                        size_t count)
{
    for (size_t i = 0; i < count; i++)
        json_add_real(out, keys[i], values[i]);
}

static void add_spot(struct buffer *out, const struct hot_spot *spot)
{
    static const char *const keys[] = {INSTRUCTION_COUNTS(KEY_AND_COMMA)};
    char *why = hot_spot_explain(&spot->cost);
    json_open(out, NULL, '{');
    json_add_text(out, "text", spot->text);
    json_add_text(out, "file", spot->file);
    json_add_int(out, "line", spot->line);
    json_add_text(out, "why", why);
    add_numbers(out, keys, spot->cost.counts, COUNT_OF(keys));
    json_open(out, "stalls", '[');
    for (int stall = 0; stall < STALL_COUNT; stall++)
        json_add_real(out, NULL, spot->cost.cycles[stall]);
    json_close(out, ']');
    json_close(out, '}');
    free(why);
}

static void add_kernel(struct buffer *out, const struct hot_kernel *kernel)
{
    static const char *const figures[] = {KERNEL_FIGURES(KEY_AND_COMMA)};
    static const char *const totals[] = {TRAFFIC(KEY_AND_COMMA)};
    double busy;
    json_add_int(out, "row", kernel->track);
    json_add_text(out, "busiest", hot_kernel_limit(kernel, &busy));
    json_add_real(out, "busy", busy);
    json_add_real(out, "warp_cycles", kernel->warp_cycles);
    json_open(out, "totals", '{');
    add_numbers(out, figures, kernel->figures, COUNT_OF(figures));
    add_numbers(out, totals, kernel->totals, COUNT_OF(totals));
    json_close(out, '}');
    json_open(out, "lines", '[');
    vec_each (line, &kernel->lines)
        add_spot(out, line);
    json_close(out, ']');
    json_open(out, "instructions", '[');
    vec_each (instruction, &kernel->instructions)
        add_spot(out, instruction);
    json_close(out, ']');
    json_open(out, "sources", '[');
    vec_each (source, &kernel->sources) {
        json_open(out, NULL, '{');
        json_add_text(out, "file", source->file);
        json_add_text(out, "text", source->text);
        json_close(out, '}');
    }
    json_close(out, ']');
}

void answer_hot_spots(struct request *request)
{
    struct buffer *out = &request->body;
    int64_t row = request_int_if_given(request, "row", 0, TRACK_LIMIT);
    struct hot_spots spots = {0};
    const struct hot_kernel *chosen = NULL;
    hot_spots_add(&spots, request->outline->store);
    json_open(out, "kernels", '[');
    vec_each (kernel, &spots.kernels) {
        chosen = kernel->track == row || (!row && !chosen) ? kernel : chosen;
        json_open(out, NULL, '{');
        json_add_int(out, "row", kernel->track);
        json_add_text(out, "name", kernel_names_get(&request->outline->kernels, kernel->name));
        json_close(out, '}');
    }
    json_close(out, ']');
    json_open(out, "stall_names", '[');
    for (int stall = 0; stall < STALL_COUNT; stall++)
        json_add_text(out, NULL, stall_titles[stall]);
    json_close(out, ']');
    if (chosen)
        add_kernel(out, chosen);
    else
        request_refuse(request, MHD_HTTP_NOT_FOUND, "there is no such simulated kernel");
    hot_spots_free(&spots);
}
