#include "cli/stats_reports.h"

#include <stdio.h>
#include <strings.h>

#include "cli/console.h"

enum { LINE_WIDTH = 96, NAME_WIDTH = 24 };

bool report_choose(const char *name, struct chosen_report *chosen, struct error *error)
{
    chosen->name = name;
    if ((chosen->kind = report_kind_named(name, &chosen->device_source)))
        return true;
    bool is_cuda = chosen->device_source;
    VEC(char *) names = {0};
    for (const struct report_kind *kind = report_kinds; kind < report_kinds + report_kind_count;
         kind++)
        *vec_push(&names) = xformat(
            "%s%s", is_cuda && (kind->flags & REPORT_PER_SOURCE) ? "cuda_" : "", kind->name);
    *vec_push(&names) = NULL;
    error_unknown(error, "report", name, (const char *const *)names.items);
    vec_each (each, &names)
        free(*each);
    vec_free(&names);
    return false;
}

void reports_list(void)
{
    printf("\nReports (with cuda_ in front, only CUDA's calls and work count):\n");
    for (const struct report_kind *kind = report_kinds; kind < report_kinds + report_kind_count;
         kind++) {
        int used = printf("  %s%s", kind->flags & REPORT_PER_SOURCE ? "[cuda_]" : "", kind->name);
        printf("%*s%s\n", NAME_WIDTH + 4 - used, "", kind->title);
    }
}

static void print_paragraph(const char *text)
{
    while (*text) {
        size_t size = strlen(text);
        const char *space = size > LINE_WIDTH ? memrchr(text, ' ', LINE_WIDTH) : NULL;
        size = space ? (size_t)(space - text) : size;
        printf("%.*s\n", (int)size, text);
        text += size + (space != NULL);
    }
}

static void explain_columns(struct table_sink *sink, const struct column *columns, size_t count)
{
    (void)sink;
    for (size_t i = 0; i < count; i++)
        printf("  %-*s%s\n", NAME_WIDTH, columns[i].name, columns[i].help);
}

static void end_columns(struct table_sink *sink)
{
    (void)sink;
    putchar('\n');
}

static void explain(const struct report_kind *kind)
{
    printf("%s%s: %s\n\n", kind->flags & REPORT_PER_SOURCE ? "[cuda_]" : "", kind->name,
           kind->title);
    print_paragraph(kind->help);
    putchar('\n');
    /* Without files, a report has its columns and no rows. */
    kind->run(&(struct analysis_input){.window = FILTER_ALL},
              &(struct table_sink){.begin = explain_columns, .end = end_columns});
}

int reports_explain(char *const *names)
{
    if (!*names) {
        printf("`tutti stats --help-reports REPORT` explains a report and its columns.\n");
        reports_list();
    }
    for (; *names; names++) {
        struct chosen_report chosen;
        struct error error;
        if (strcasecmp(*names, "all") == 0)
            for (size_t i = 0; i < report_kind_count; i++)
                explain(&report_kinds[i]);
        else if (report_choose(*names, &chosen, &error))
            explain(chosen.kind);
        else
            return wrong_call(&error);
    }
    return EXIT_SUCCESS;
}
