/* Writes a dump as JSON, for other programs. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/json_writer.h"
#include "dump/write.h"

static void write_hex(struct json_writer *json, const char *key, uint64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "0x%" PRIx64, number);
    jw_string(jw_key(json, key), str_of(text));
}

static void write_nonzero(struct json_writer *json, const char *key, int64_t number)
{
    if (number)
        jw_int(jw_key(json, key), number);
}

static void write_if_true(struct json_writer *json, const char *key, bool value)
{
    if (value)
        jw_bool(jw_key(json, key), true);
}

static void write_frame(struct json_writer *json, const struct frame *frame)
{
    static const char *const kinds[] = {
        [FRAME_NATIVE] = "native", [FRAME_PHP] = "php", [FRAME_KERNEL] = "kernel"};
    jw_open(json, '{');
    jw_string(jw_key(json, "kind"), str_of(kinds[frame->kind]));
    if (frame->signal_trampoline)
        jw_string(jw_key(json, "function"), SIGNAL_FRAME_NAME);
    else if (frame->function.size)
        jw_string(jw_key(json, "function"), frame->function);
    else
        jw_null(jw_key(json, "function"));
    jw_optional(json, "module", frame->module);
    if (frame->kind == FRAME_NATIVE)
        write_hex(json, "address", frame->address);
    if (frame->module.size)
        write_hex(json, "offset", frame->function_offset);
    jw_optional(json, "file", frame->file);
    write_nonzero(json, "line", frame->line);
    /* Nothing else tells two closures in one file apart. */
    if (frame->kind == FRAME_PHP && str_contains(frame->function, STR("{closure")))
        write_nonzero(json, "first_line", frame->first_line);
    write_if_true(json, "inlined", frame->inlined);
    write_if_true(json, "jit", frame->generated);
    if (frame->values)
        write_values_as_json(json, frame->values);
    jw_close(json, '}');
}

static void write_wait(struct json_writer *json, const struct wait *wait)
{
    if (wait->syscall.size == 0)
        return;
    jw_open(jw_key(json, "wait"), '{');
    jw_optional(json, "syscall", wait->syscall);
    jw_optional(json, "path", wait->path);
    jw_optional(json, "object", wait->object);
    write_nonzero(json, "holder", wait->holder);
    if (wait->address)
        write_hex(json, "address", wait->address);
    if (wait->peer_count) {
        jw_open(jw_key(json, "peers"), '[');
        for (size_t i = 0; i < wait->peer_count; i++)
            jw_int(json, wait->peers[i]);
        jw_close(json, ']');
    }
    write_nonzero(json, "queued", (int64_t)wait->queued);
    jw_close(json, '}');
}

static void write_request(struct json_writer *json, const struct php_request *request,
                          int64_t now_ns)
{
    if (request->uri.size == 0 && request->script.size == 0)
        return;
    jw_open(jw_key(json, "request"), '{');
    jw_optional(json, "method", request->method);
    jw_optional(json, "uri", request->uri);
    jw_optional(json, "script", request->script);
    if (request->start_ns && now_ns >= request->start_ns) {
        int64_t age_ms = (now_ns - request->start_ns) / NS_PER_MS;
        jw_double(jw_key(json, "seconds"), (double)age_ms / 1000);
    }
    jw_close(json, '}');
}

static void write_memory(struct json_writer *json, const struct php_memory *memory)
{
    if (!memory->used)
        return;
    jw_open(jw_key(json, "memory"), '{');
    jw_int(jw_key(json, "used"), memory->used);
    jw_int(jw_key(json, "peak"), memory->peak);
    jw_int(jw_key(json, "limit"), memory->limit);
    jw_close(json, '}');
}

static void write_own_members(struct json_writer *json, const struct thread_dump *thread,
                              int64_t now_ns)
{
    jw_int(jw_key(json, "tid"), thread->tid);
    jw_optional(json, "name", thread->name);
    jw_optional(json, "state", (struct str){&thread->state, thread->state != 0});
    write_wait(json, &thread->wait);
    write_if_true(json, "crashed", thread->crashed);
    write_if_true(json, "deadlocked", thread->deadlocked);
    write_request(json, &thread->request, now_ns);
    jw_optional(json, thread->query.is_url ? "url" : "query", thread->query.text);
    write_memory(json, &thread->memory);
    write_if_true(json, "idle", thread->php_idle);
}

/* A stack is written as its first thread. With `unique`, "members" lists all of its threads. */
static void write_stack(struct json_writer *json, const struct unique_stack *stack, bool unique,
                        int64_t now_ns)
{
    const struct thread_dump *thread = unique_stack_first(stack);
    jw_open(json, '{');
    write_own_members(json, thread, now_ns);
    if (unique) {
        jw_int(jw_key(json, "count"), (int64_t)stack->members.count);
        jw_open(jw_key(json, "members"), '[');
        vector_each (member, &stack->members) {
            jw_open(json, '{');
            jw_int(jw_key(json, "pid"), member->process->pid);
            jw_optional(json, "title", member->thread->title);
            write_own_members(json, member->thread, now_ns);
            jw_close(json, '}');
        }
        jw_close(json, ']');
    }
    jw_open(jw_key(json, "frames"), '[');
    for (size_t i = 0; i < thread->frame_count; i++) {
        struct frame frame = unique_stack_frame(stack, i);
        write_frame(json, &frame);
    }
    jw_close(json, ']');
    jw_optional(json, "truncated", thread->cut_reason);
    jw_close(json, '}');
}

void dump_write_json(FILE *stream, const struct dump *dump, const unique_stack_list *stacks,
                     bool unique)
{
    struct json_writer json = {.stream = stream};
    jw_open(&json, '{');
    jw_open(jw_key(&json, "processes"), '[');
    vector_each (process, &dump->processes) {
        jw_open(&json, '{');
        jw_int(jw_key(&json, "pid"), process->pid);
        jw_string(jw_key(&json, "command"), process->command);
        write_nonzero(&json, "signal", process->signal);
        write_nonzero(&json, "signalled_tid", process->signalled_tid);
        jw_optional(&json, "signal_code", signal_code_name(process));
        if (process->has_fault_address)
            write_hex(&json, "fault_address", process->fault_address);
        jw_open(jw_key(&json, "threads"), '[');
        vector_each (stack, stacks)
            if (stack->members.items[0].process == process)
                write_stack(&json, stack, unique, dump->time_ns);
        jw_close(&json, ']');
        jw_close(&json, '}');
    }
    jw_close(&json, ']');
    if (dump->time_ns)
        jw_double(jw_key(&json, "time"), (double)dump->time_ns / NS_PER_SECOND);
    jw_close(&json, '}');
    fputc('\n', stream);
}
