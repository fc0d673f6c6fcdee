/* The pipeline charts as Chrome traces: one for each part of a core, and one for all. */
#include "export/json_writer.h"
#include "sim/output/output.h"

/* Chrome's names for colours. */
static const char *const colors[PIPE_COUNT] = {"startup", "rail_idle", "rail_animation",
                                               "rail_response", "thread_state_running"};

static void begin_trace(struct output *file, int schema)
{
    buffer_format(&file->pending,
                  "{\"displayTimeUnit\":\"ns\",\"profilingType\":\"op\",\"schemaVersion\":%d,"
                  "\"traceEvents\":[",
                  schema);
}

/* Flushing leaves the last byte behind, by which the next item knows to begin with a comma. */
static void end_event(struct output *file)
{
    if (file->pending.count >= 64 * KIB)
        output_flush(file);
    json_close(&file->pending, '}');
}

static void name_pipes(struct output *file, uint32_t part)
{
    for (int pipe = 0; pipe < PIPE_COUNT; pipe++) {
        if ((pipe == PIPE_TENSOR) != (part >= SCHEDULERS))
            continue;
        json_open(&file->pending, NULL, '{');
        buffer_format(&file->pending,
                      "\"name\":\"process_name\",\"ph\":\"M\",\"pid\":%d,\"tid\":0,"
                      "\"args\":{\"name\":\"%s\"}",
                      pipe + 1, pipe_names[pipe]);
        end_event(file);
    }
}

static void describe(struct buffer *out, const struct run *run, const struct run_work *work,
                     const struct run_code *code, const struct dumped_issue *issue)
{
    const struct run_instruction *instruction = &code->instructions.items[issue->instruction];
    struct view mnemonic = instruction_mnemonic(instruction);
    struct buffer text = {0};
    buffer_add(&text, mnemonic.at, mnemonic.size);
    json_add_text(out, "name", buffer_text(&text));
    buffer_format(out,
                  ",\"ph\":\"X\",\"cname\":\"%s\",\"ts\":%.6f,\"dur\":%.6f,"
                  "\"args\":{\"pc_addr\":\"0x%x\"",
                  colors[instruction->at.pipe], cycle_time(run, work, issue->start) / 1000,
                  issue->cycles / run->chip.clock_mhz, issue->instruction * INSTRUCTION_BYTES);
    text.count = 0;
    uint32_t place = instruction->at.place;
    for (int depth = 0; place && place < code->places.count && depth < MOST_INLINED; depth++) {
        buffer_add_text(&text, depth ? "\n" : "");
        add_place(&text, &code->places.items[place]);
        place = code->places.items[place].at.caller;
    }
    json_add_text(out, "code", buffer_text(&text));
    text.count = 0;
    buffer_format(&text, "block:%u,warp:%u,ptx:%s", issue->block, issue->warp, instruction->text);
    json_add_text(out, "detail", buffer_text(&text));
    json_close(out, '}');
    vec_free(&text);
}

struct part_trace {
    struct output file;
    char *path;
};

static void add_core(const struct run *run, const struct run_work *work,
                     const struct run_code *code, const struct run_core *core, const char *folder,
                     struct part_trace *parts, struct output *summary)
{
    struct dumped_cost cost;
    struct dumped_issue issue;
    struct buffer event = {0};
    const struct run_instruction *instruction;
    for (struct view costs = core->costs; (instruction = next_cost(&costs, code, &cost));) {
        uint32_t part = part_of(instruction, cost.scheduler);
        if (parts[part].path)
            continue;
        parts[part].path = part_file_open(&parts[part].file, folder,
                                          part_name(core->number, part).text, "trace.json");
        begin_trace(&parts[part].file, 1);
        name_pipes(&parts[part].file, part);
    }
    for (struct view issues = core->issues; (instruction = next_issue(&issues, code, &issue));) {
        uint32_t part = part_of(instruction, issue.scheduler), pipe = instruction->at.pipe;
        if (!parts[part].path)
            continue;
        event.count = 0;
        describe(&event, run, work, code, &issue);
        json_open(&parts[part].file.pending, NULL, '{');
        buffer_format(&parts[part].file.pending, "%s,\"pid\":%u,\"tid\":0", buffer_text(&event),
                      pipe + 1);
        end_event(&parts[part].file);
        json_open(&summary->pending, NULL, '{');
        buffer_format(&summary->pending, "%s,\"pid\":\"%s\",\"tid\":\"%s\"", buffer_text(&event),
                      part_name(core->number, part).text, pipe_names[pipe]);
        end_event(summary);
    }
    vec_free(&event);
}

static void end_trace(struct output *file, char *path, struct error *error)
{
    buffer_add_text(&file->pending, "]}\n");
    part_file_close(file, path, error);
}

bool write_pipeline_traces(const struct run *run, const char *folder, struct error *error)
{
    struct output summary;
    *error->message = '\0';
    char *path = part_file_open(&summary, folder, NULL, "trace.json");
    begin_trace(&summary, 2);
    for (uint32_t number = 0; number < run->chip.multiprocessors; number++) {
        struct part_trace parts[CORE_PARTS] = {0};
        vec_each (process, &run->processes)
            vec_each (work, &process->works)
                vec_each (core, &work->cores)
                    if (core->number == number)
                        add_core(run, work, code_of(process, work), core, folder, parts, &summary);
        for (struct part_trace *part = parts; part < parts + CORE_PARTS; part++)
            if (part->path)
                end_trace(&part->file, part->path, error);
    }
    end_trace(&summary, path, error);
    return !*error->message;
}
