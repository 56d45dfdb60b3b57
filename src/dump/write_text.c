/* Writes a dump as text, for people. */
#include <signal.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "dump/write.h"

enum {
    WIDEST_NAME_COLUMN = 44, /* a longer name shifts only its own file and line */
    LISTED_DETAILS = 5,
};

struct printer {
    FILE *stream;
    const struct dump *dump;
    const char *bold, *dim, *php, *alarm, *plain;
    struct buffer line, scratch;
};

static void flush_line(struct printer *printer)
{
    buffer_append_byte(&printer->line, '\n');
    fwrite(printer->line.data, 1, printer->line.size, printer->stream);
    printer->line.size = 0;
}

static const char *state_in_words(char state)
{
    switch (state) {
    case 'R':
        return "running";
    case 'D':
        return "uninterruptible, state D";
    case 'T':
        return "stopped";
    case 't':
        return "stopped by a tracer";
    case 'Z':
    case 'X':
        return "exited";
    default:
        return "sleeping";
    }
}

/* The distinct texts that describe a stack's threads, and how many threads have each. */
struct tally {
    struct string_table texts;
    VECTOR(size_t) counts;
};

typedef void describe_fn(struct buffer *text, const struct thread_dump *thread);

static void tally_init(struct tally *tally, const struct unique_stack *stack, describe_fn *describe)
{
    *tally = (struct tally){0};
    struct buffer text = {0};
    vector_each (member, &stack->members) {
        text.size = 0;
        describe(&text, member->thread);
        if (text.size == 0)
            continue;
        uint32_t id = string_table_intern(&tally->texts, buffer_str(&text));
        if (id == tally->counts.count)
            vector_push(&tally->counts, 0);
        tally->counts.items[id]++;
    }
    buffer_deinit(&text);
}

static void tally_deinit(struct tally *tally)
{
    string_table_deinit(&tally->texts);
    vector_deinit(&tally->counts);
}

static void describe_name(struct buffer *text, const struct thread_dump *thread)
{
    if (thread->name.size == 0)
        return;
    buffer_append_byte(text, '"');
    text_append_printable(text, thread->name);
    buffer_append_byte(text, '"');
}

static void describe_state(struct buffer *text, const struct thread_dump *thread)
{
    if (thread->crashed)
        buffer_append(text, STR("crashed"));
    else if (thread->state)
        buffer_append(text, str_of(state_in_words(thread->state)));
}

static void describe_title(struct buffer *text, const struct thread_dump *thread)
{
    if (thread->title.size == 0)
        return;
    buffer_append(text, STR("in process \""));
    text_append_printable(text, thread->title);
    buffer_append_byte(text, '"');
}

static void describe_wait_and_holder(struct buffer *text, const struct thread_dump *thread)
{
    if (thread->wait.syscall.size == 0)
        return;
    buffer_append(text, STR("waits in "));
    describe_wait(text, &thread->wait);
    describe_other_end(text, &thread->wait);
    if (thread->wait.holder)
        buffer_printf(text, ", held by %s %d", waits_for_a_thread(thread) ? "thread" : "process",
                      thread->wait.holder);
    if (thread->deadlocked)
        buffer_append(text, STR(" (deadlocked)"));
}

static void describe_request(struct buffer *text, const struct thread_dump *thread)
{
    const struct php_request *request = &thread->request;
    if (thread->php_idle)
        buffer_append(text, STR("idle"));
    if (request->uri.size == 0 && request->script.size) {
        buffer_append(text, STR("runs "));
        text_append_printable(text, request->script);
    }
    if (request->uri.size == 0)
        return;
    buffer_append(text, STR("serves "));
    text_append_printable(text, request->method);
    buffer_append(text, request->method.size ? STR(" ") : STR(""));
    text_append_printable(text, request->uri);
    if (request->script.size) {
        buffer_append(text, STR(" ("));
        text_append_printable(text, request->script);
        buffer_append_byte(text, ')');
    }
}

static void describe_own_query(struct buffer *text, const struct thread_dump *thread)
{
    if (thread->query.text.size == 0)
        return;
    buffer_append(text, thread->query.is_url ? STR("fetches ") : STR("query: "));
    describe_query(text, &thread->query, SIZE_MAX);
}

static void append_list(struct printer *printer, const struct unique_stack *stack,
                        describe_fn *describe, const char *before, const char *after)
{
    struct tally tally;
    tally_init(&tally, stack, describe);
    size_t count = tally.counts.count;
    for (size_t i = 0; i < count && i < LISTED_IDS; i++)
        buffer_printf(&printer->line, "%s%s", i ? ", " : before, tally.texts.strings.items[i].data);
    if (count)
        buffer_printf(&printer->line, "%s%s", count > LISTED_IDS ? ", …" : "", after);
    tally_deinit(&tally);
}

static void print_heading(struct printer *printer, const struct unique_stack *stack)
{
    size_t count = stack->members.count;
    if (count == 1)
        buffer_printf(&printer->line, "%sThread %d", printer->bold, unique_stack_first(stack)->tid);
    else
        buffer_printf(&printer->line, "%s%zu threads", printer->bold, count);
    append_list(printer, stack, describe_name, " ", "");
    buffer_append(&printer->line, str_of(printer->plain));
    append_list(printer, stack, describe_state, " (", ")");
    for (size_t i = 0; count > 1 && i < count && i < LISTED_IDS; i++)
        buffer_printf(&printer->line, "%s %d", i ? "," : ":", stack->members.items[i].thread->tid);
    if (count > LISTED_IDS)
        buffer_append(&printer->line, STR(", …"));
    flush_line(printer);
}

/* Appends the age of the oldest request among those that `description` describes. */
static void append_age(struct printer *printer, const struct unique_stack *stack,
                       struct str description, bool several)
{
    int64_t longest_ns = -1;
    vector_each (member, &stack->members) {
        int64_t start_ns = member->thread->request.start_ns;
        printer->scratch.size = 0;
        describe_request(&printer->scratch, member->thread);
        if (start_ns && str_equal(buffer_str(&printer->scratch), description) &&
            printer->dump->time_ns - start_ns > longest_ns)
            longest_ns = printer->dump->time_ns - start_ns;
    }
    if (longest_ns < 0)
        return;
    buffer_append(&printer->line, several ? STR(" for up to ") : STR(" for "));
    if (longest_ns < NS_PER_SECOND)
        buffer_printf(&printer->line, "%.0f ms", (double)longest_ns / NS_PER_MS);
    else
        buffer_printf(&printer->line, "%.1f s", (double)longest_ns / NS_PER_SECOND);
}

/* Describes each thread, and prints a line for each of the most common descriptions. */
static void print_details(struct printer *printer, const struct unique_stack *stack,
                          describe_fn *describe)
{
    struct tally tally;
    tally_init(&tally, stack, describe);
    size_t *counts = tally.counts.items, kinds = tally.counts.count;
    for (size_t listed = 0; listed < kinds && listed < LISTED_DETAILS; listed++) {
        size_t commonest = 0;
        for (size_t i = 1; i < kinds; i++)
            commonest = counts[i] > counts[commonest] ? i : commonest;
        struct str text = tally.texts.strings.items[commonest];
        buffer_printf(&printer->line, "  %s", text.data);
        append_age(printer, stack, text, counts[commonest] > 1);
        if (counts[commonest] < stack->members.count)
            buffer_printf(&printer->line, " %s[%zu of them]%s", printer->dim, counts[commonest],
                          printer->plain);
        flush_line(printer);
        counts[commonest] = 0;
    }
    if (kinds > LISTED_DETAILS)
        fprintf(printer->stream, "  and %zu more like that\n", kinds - LISTED_DETAILS);
    tally_deinit(&tally);
}

static void append_bytes(struct buffer *text, int64_t bytes)
{
    enum { KIB = 1 << 10, MIB = 1 << 20 };
    if (bytes < MIB)
        buffer_printf(text, "%.0f KiB", (double)bytes / KIB);
    else
        buffer_printf(text, "%.*f MiB", bytes % MIB != 0, (double)bytes / MIB);
}

/* Of several threads, the one that uses most. */
static void print_memory(struct printer *printer, const struct unique_stack *stack)
{
    struct php_memory most = {0};
    vector_each (member, &stack->members)
        if (member->thread->memory.used > most.used)
            most = member->thread->memory;
    if (!most.used)
        return;
    struct buffer *line = &printer->line;
    buffer_printf(line, "  memory: %s", stack->members.count > 1 ? "up to " : "");
    append_bytes(line, most.used);
    buffer_append(line, STR(" in use, peak "));
    append_bytes(line, most.peak);
    buffer_append(line, most.limit < 0 ? STR(", no limit") : STR(", limit "));
    if (most.limit >= 0)
        append_bytes(line, most.limit);
    flush_line(printer);
}

static void append_location(struct printer *printer, const struct frame *frame, size_t padding)
{
    struct buffer *line = &printer->line;
    bool is_php = frame->kind == FRAME_PHP;
    struct str place = frame->file;
    if (place.size == 0 && frame->function.size)
        place = str_basename(frame->module);
    if (frame->signal_trampoline || (!is_php && place.size == 0))
        return;
    memset(buffer_reserve(line, padding), ' ', padding);
    line->size += padding;
    buffer_append(line, str_of(printer->dim));
    if (is_php)
        buffer_append(line, place.size ? STR("[php] ") : STR("[php]"));
    text_append_printable(line, place);
    if (frame->file.size && frame->line)
        buffer_printf(line, ":%u", frame->line);
    if (frame->inlined)
        buffer_append(line, STR(" (inlined)"));
    buffer_append(line, str_of(printer->plain));
}

static void print_values(struct printer *printer, const struct php_frame_values *values, int indent)
{
    describe_values(&printer->line, values, indent);
    fputs(buffer_c_string(&printer->line), printer->stream);
    printer->line.size = 0;
}

static void print_frames(struct printer *printer, const struct unique_stack *stack)
{
    const struct thread_dump *thread = unique_stack_first(stack);
    size_t column = 0;
    for (size_t i = 0; i < thread->frame_count; i++) {
        size_t size = frame_name(&thread->frames[i], &printer->scratch).size;
        column = size > column && size <= WIDEST_NAME_COLUMN ? size : column;
    }
    int digits = snprintf(NULL, 0, "%zu", thread->frame_count - 1);

    for (size_t i = 0; i < thread->frame_count; i++) {
        struct frame frame = unique_stack_frame(stack, i);
        bool is_php = frame.kind == FRAME_PHP;
        struct str name = frame_name(&frame, &printer->scratch);
        buffer_printf(&printer->line, "  %s#%-*zu%s  %s", printer->dim, digits, i, printer->plain,
                      is_php ? printer->php : "");
        text_append_printable(&printer->line, name);
        buffer_append(&printer->line, str_of(is_php ? printer->plain : ""));
        append_location(printer, &frame, 2 + (column > name.size ? column - name.size : 0));
        flush_line(printer);
        if (frame.values)
            print_values(printer, frame.values, digits + (int)strlen("  #      "));
    }
    if (thread->cut_reason.size)
        fprintf(printer->stream, "  %s[truncated: %.*s]%s\n", printer->alarm,
                STR_ARG(thread->cut_reason), printer->plain);
}

static void print_process(struct printer *printer, const struct process_dump *process)
{
    buffer_printf(&printer->line, "%sProcess %d:%s ", printer->bold, process->pid, printer->plain);
    text_append_printable(&printer->line, process->command);
    flush_line(printer);
    if (!process->signal)
        return;
    buffer_printf(&printer->line, "Ended by signal %d (%s) in thread %d", process->signal,
                  strsignal(process->signal), process->signalled_tid);
    struct str code = signal_code_name(process);
    if (code.size)
        buffer_printf(&printer->line, ": %.*s", STR_ARG(code));
    else if (process->has_signal_code)
        buffer_printf(&printer->line, ": code %d", process->signal_code);
    if (process->has_fault_address)
        buffer_printf(&printer->line, " at address 0x%jx", (uintmax_t)process->fault_address);
    flush_line(printer);
}

static void print_group(struct printer *printer, const struct dump *dump)
{
    size_t others = dump->processes.count - 1;
    print_process(printer, &dump->processes.items[0]);
    if (others)
        fprintf(printer->stream, "and %zu more process%s\n", others, others == 1 ? "" : "es");
}

void dump_write_text(FILE *stream, const struct dump *dump, const unique_stack_list *stacks,
                     bool unique, bool colour)
{
    struct printer printer = {stream, dump, "", "", "", "", "", {0}, {0}};
    if (colour)
        printer = (struct printer){stream,     dump,      "\033[1m", "\033[2m", "\033[36m",
                                   "\033[33m", "\033[0m", {0},       {0}};
    if (unique)
        print_group(&printer, dump);
    const struct process_dump *current = NULL;
    vector_each (stack, stacks) {
        if (!unique && stack->members.items[0].process != current) {
            if (current)
                fputc('\n', stream);
            current = stack->members.items[0].process;
            print_process(&printer, current);
        }
        fputc('\n', stream);
        print_heading(&printer, stack);
        if (unique && dump->processes.count > 1)
            print_details(&printer, stack, describe_title);
        print_details(&printer, stack, describe_wait_and_holder);
        print_details(&printer, stack, describe_request);
        print_details(&printer, stack, describe_own_query);
        print_memory(&printer, stack);
        print_frames(&printer, stack);
    }
    dump_write_verdict(stream, dump);
    buffer_deinit(&printer.line);
    buffer_deinit(&printer.scratch);
}
