#include "cli/sim_summary.h"

#include <stdio.h>
#include <unistd.h>

#include "analysis/names.h"
#include "analysis/simulation/hot_spots.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/console.h"

enum { MOST_KERNELS = 8, MOST_LINES = 4, LEAST_PERCENT = 3, SATURATED = 60 };

/* Frees the line. */
static void print_line(char *line)
{
    struct buffer safe = {0}, out = {0};
    size_t width = terminal_width(STDERR_FILENO);
    text_add_terminal(&safe, line);
    text_add_clipped(&out, buffer_text(&safe), width ? width : SIZE_MAX);
    fprintf(stderr, "%s\n", buffer_text(&out));
    vec_free(&safe);
    vec_free(&out);
    free(line);
}

static void print_kernel(const struct hot_kernel *kernel, const char *name)
{
    const double *figures = kernel->figures;
    double busy;
    const char *limit = hot_kernel_limit(kernel, &busy);
    fputc('\n', stderr);
    print_line(xformat("%s: %s in %.0f launch%s, %s warp instructions", name,
                       format_duration(figures[FIGURE_time]).text, figures[FIGURE_launches],
                       figures[FIGURE_launches] == 1 ? "" : "es",
                       format_count((int64_t)figures[FIGURE_instructions]).text));
    print_line(xformat("  %s %s, at %.0f%%; occupancy %.0f%%",
                       busy < SATURATED ? "bound by latency; busiest:" : "bound by", limit, busy,
                       figures[FIGURE_occupancy]));
    if (figures[FIGURE_sampled_launches])
        print_line(xformat("  timed on a sample: %s of %s blocks",
                           format_count((int64_t)figures[FIGURE_timed_blocks]).text,
                           format_count((int64_t)figures[FIGURE_blocks]).text));
    for (size_t i = 0; i < MIN(kernel->lines.count, MOST_LINES); i++) {
        const struct hot_spot *line = &kernel->lines.items[i];
        double share = 100 * instruction_cycles(&line->cost) / MAX(kernel->warp_cycles, 1);
        if (i && share < LEAST_PERCENT)
            break;
        const char *slash = strrchr(line->file, '/');
        char *why = hot_spot_explain(&line->cost);
        print_line(*line->file
                       ? xformat("  %5.1f%%  %s:%lld  %s", share, slash ? slash + 1 : line->file,
                                 (long long)line->line, line->text)
                       : xformat("  %5.1f%%  no source line; compile with -lineinfo", share));
        print_line(xformat("          %s", why));
        free(why);
    }
}

void sim_summary_print(struct store *store)
{
    struct hot_spots spots = {0};
    struct kernel_names names = {0};
    hot_spots_add(&spots, store);
    vec_each (kernel, &spots.kernels)
        kernel_names_add(&names, kernel->name);
    kernel_names_shorten(&names);
    for (size_t i = 0; i < MIN(spots.kernels.count, MOST_KERNELS); i++)
        print_kernel(&spots.kernels.items[i],
                     kernel_names_get(&names, spots.kernels.items[i].name));
    if (spots.kernels.count > MOST_KERNELS)
        fprintf(stderr, "\n`tutti stats` lists all %zu kernels.\n", spots.kernels.count);
    if (spots.kernels.count)
        fputc('\n', stderr);
    kernel_names_free(&names);
    hot_spots_free(&spots);
}
