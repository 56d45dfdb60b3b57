#include "formats/callgrind/call_log.h"

#include "formats/io/limits.h"
#include "formats/io/parse.h"
#include "profile/copy.h"

void call_log_deinit(struct call_log *log)
{
    vector_deinit(&log->calls);
    vector_deinit(&log->unclaimed);
    vector_deinit(&log->sites);
}

/* A block's callees are the last calls that returned without a caller. */
static bool claim_callees(struct call_log *log)
{
    if (log->sites.count > log->unclaimed.count)
        return false;
    log->unclaimed.count -= log->sites.count;
    for (size_t i = 0; i < log->sites.count; i++) {
        struct logged_call *callee =
            &log->calls.items[log->unclaimed.items[log->unclaimed.count + i]];
        if (callee->function != log->sites.items[i].callee)
            return false;
        callee->line_in_caller = log->sites.items[i].line;
    }
    return true;
}

void call_log_end(struct call_log *log)
{
    if (!log->has_open)
        return;
    log->has_open = false;
    if (log->calls.count == MAX_CHAINS || !claim_callees(log)) {
        log->is_broken = true;
        call_log_deinit(log);
        return;
    }
    log->open.callee_count = (uint32_t)log->sites.count;
    log->sites.count = 0;
    vector_push(&log->unclaimed, (uint32_t)log->calls.count);
    vector_push(&log->calls, log->open);
}

void call_log_start(struct call_log *log, uint32_t function)
{
    call_log_end(log);
    log->open = (struct logged_call){.function = function};
    log->has_open = !log->is_broken;
}

void call_log_set_costs(struct call_log *log, uint32_t line, const int64_t *costs)
{
    log->open.line = line;
    for (size_t i = 0; i < CALL_LOG_COSTS; i++)
        log->is_broken |= __builtin_add_overflow(log->open.costs[i], costs[i], &log->open.costs[i]);
}

void call_log_add_callee(struct call_log *log, uint32_t callee, uint32_t line)
{
    if (log->has_open)
        vector_push(&log->sites, (struct call_site){callee, line});
}

/* A builtin has no file, and the lines that Xdebug gives it are its caller's. */
static uint32_t node_at_line(struct profile *tree, uint32_t parent, uint32_t function,
                             uint32_t line)
{
    struct profile_location location = {
        .function = function, .line = tree->functions.items[function].file.size ? line : 0};
    return profile_node_at(tree, parent, profile_add_location(tree, &location));
}

struct caller {
    uint32_t parent, function, callees_left;
};

/* Read backwards, the log has each call before its callees. */
struct error *call_log_fill_tree(const struct call_log *log, struct profile *tree)
{
    VECTOR(struct caller) callers = {0};
    bool fits = true;
    for (size_t i = log->calls.count; fits && i-- > 0;) {
        const struct logged_call *call = &log->calls.items[i];
        uint32_t parent = NO_ID;
        if (callers.count) {
            struct caller *caller = vector_last(&callers);
            parent = node_at_line(tree, caller->parent, caller->function, call->line_in_caller);
            callers.count -= --caller->callees_left == 0;
        }
        int64_t values[CALL_LOG_COSTS + 1] = {call->costs[0], call->costs[1]};
        values[tree->metric_count - 1] = 1;
        struct sample sample = {.node = node_at_line(tree, parent, call->function, call->line)};
        fits = profile_add_sample(tree, sample, values);
        if (call->callee_count)
            vector_push(&callers, (struct caller){parent, call->function, call->callee_count});
    }
    vector_deinit(&callers);
    return fits ? NULL : profile_overflow();
}

static struct str file_run_name(struct str path, struct buffer *scratch)
{
    size_t start = path.size;
    for (int slashes = 0; start > 0; start--)
        if (path.data[start - 1] == '/' && ++slashes == 2)
            break;
    scratch->size = 0;
    buffer_append(scratch, STR("run_init::"));
    buffer_append(scratch, str_drop(path, start));
    return buffer_str(scratch);
}

struct str xdebug_function_name(struct str name, struct buffer *scratch)
{
    struct str keyword, path;
    if (str_equal(name, STR("{main}")))
        return STR("main()");
    if (str_cut(name, STR("::"), &keyword, &path) &&
        str_is_one_of(keyword, "require require_once include include_once"))
        return file_run_name(path, scratch);
    str_consume(&name, STR("php::"));
    return with_replaced(name, STR("->"), STR("::"), scratch);
}
