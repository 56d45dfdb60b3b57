/* Reading callgrind's format, as Valgrind, Xdebug and xhstack write it. */
#include <ctype.h>
#include <inttypes.h>

#include "formats/callgrind/call_log.h"
#include "formats/callgrind/events.h"
#include "formats/io/input_file.h"
#include "formats/io/parse.h"
#include "formats/io/rescale.h"
#include "formats/io/terminal_text.h"
#include "profile/copy.h"

enum { MOST_POSITIONS = 3 };

/* A name is given once, as "(7) name", and after that as "(7)". */
struct names {
    struct string_table texts;
    struct id_map by_number;
};

struct place {
    struct str object, file;
};

struct callgrind_reader {
    /* Until the end, each function's root edge holds its own costs. */
    struct profile graph;
    struct callgrind_events events;
    struct names objects, files, functions;
    struct buffer scratch;
    bool is_xdebug, has_calls, calls_are_samples;
    struct call_log log;

    size_t position_count, line_column;
    uint64_t positions[MOST_POSITIONS];
    struct place place, callee_place;
    struct str inlined_file;
    uint32_t function, callee;
    enum { NEXT_OWN_COST, NEXT_CALL_COST, NEXT_JUMP_SOURCE } next;
    int64_t calls;
    /* The first cost: as the lines add up, and as "totals:" says. */
    uint64_t total, stated_total;
};

static struct error *read_name(struct names *names, struct str text, struct str *name)
{
    struct str rest = text = skip_blanks(text);
    uint64_t number;
    bool has_number = str_consume(&rest, STR("(")) && str_to_u64(take_digits(&rest), 10, &number) &&
                      str_consume(&rest, STR(")"));
    if (has_number && rest.size)
        id_map_set(&names->by_number, number,
                   string_table_intern(&names->texts, skip_blanks(rest)));
    uint32_t id = has_number ? id_map_get(&names->by_number, number)
                             : string_table_intern(&names->texts, text);
    if (id == NO_ID)
        return error_new("no name was given for %s", quoted(text).text);
    *name = names->texts.strings.items[id];
    return NULL;
}

static struct error *read_function(struct callgrind_reader *reader, struct str text,
                                   struct place place, uint32_t *id)
{
    struct function function = {0};
    struct error *error = read_name(&reader->functions, text, &function.name);
    if (error)
        return error;
    if (!str_is_one_of(place.file, "??? php:internal"))
        function.file = place.file;
    if (reader->is_xdebug) {
        function.kind = CODE_PHP;
        function.name = xdebug_function_name(function.name, &reader->scratch);
    } else if (place.object.size && !str_equal(place.object, STR("???"))) {
        function.kind = CODE_NATIVE;
        function.module =
            profile_add_module(&reader->graph, &(struct profile_module){.path = place.object});
    }
    *id = profile_add_function(&reader->graph, &function);
    return NULL;
}

/* A callee is in the caller's object and file unless the lines before it say otherwise. */
static struct error *read_callee(struct callgrind_reader *reader, struct str text)
{
    struct place place = reader->callee_place;
    if (place.object.size == 0)
        place.object = reader->place.object;
    if (place.file.size == 0)
        place.file = reader->inlined_file.size ? reader->inlined_file : reader->place.file;
    reader->callee_place = (struct place){0};
    return read_function(reader, text, place, &reader->callee);
}

static struct error *start_function(struct callgrind_reader *reader, struct str text)
{
    /* Valgrind names no file if it is the one that the last function's inlined code was in. */
    if (reader->inlined_file.size)
        reader->place.file = reader->inlined_file;
    reader->inlined_file.size = 0;
    struct error *error = read_function(reader, text, reader->place, &reader->function);
    if (!error && reader->is_xdebug)
        call_log_start(&reader->log, reader->function);
    return error;
}

static struct error *read_calls(struct callgrind_reader *reader, struct str text)
{
    struct str count = str_next_word(&text);
    if (reader->callee == NO_ID || !parse_rounded(count, &reader->calls) || reader->calls < 0)
        return error_new("expected a callee and then a number of calls, but found %s",
                         quoted(count).text);
    reader->next = NEXT_CALL_COST;
    reader->has_calls = true;
    return NULL;
}

static struct error *read_specification(struct callgrind_reader *reader, struct str key,
                                        struct str value)
{
    struct str unused;
    if (str_equal(key, STR("fn")))
        return start_function(reader, value);
    if (str_equal(key, STR("cfn")))
        return read_callee(reader, value);
    if (str_equal(key, STR("calls")))
        return read_calls(reader, value);
    if (str_equal(key, STR("fl"))) {
        reader->inlined_file.size = 0;
        return read_name(&reader->files, value, &reader->place.file);
    }
    if (str_is_one_of(key, "cfl cfi"))
        return read_name(&reader->files, value, &reader->callee_place.file);
    if (str_is_one_of(key, "fi fe"))
        return read_name(&reader->files, value, &reader->inlined_file);
    if (str_equal(key, STR("ob")))
        return read_name(&reader->objects, value, &reader->place.object);
    if (str_equal(key, STR("cob")))
        return read_name(&reader->objects, value, &reader->callee_place.object);
    /* Jumps are of no use to us, but may bring names. */
    if (str_equal(key, STR("jfi")))
        return read_name(&reader->files, value, &unused);
    if (str_equal(key, STR("jfn")))
        return read_name(&reader->functions, value, &unused);
    if (str_is_one_of(key, "jump jcnd"))
        reader->next = NEXT_JUMP_SOURCE;
    return NULL;
}

static void read_positions(struct callgrind_reader *reader, struct str names)
{
    reader->position_count = 0;
    reader->line_column = MOST_POSITIONS;
    for (struct str name;
         reader->position_count < MOST_POSITIONS && (name = str_next_word(&names)).size;
         reader->position_count++)
        if (str_equal(name, STR("line")))
            reader->line_column = reader->position_count;
}

static struct error *read_header(struct callgrind_reader *reader, struct str key, struct str value)
{
    uint64_t total;
    if (str_equal(key, STR("events")))
        return callgrind_events_read(&reader->events, value, &reader->graph);
    if (str_equal(key, STR("positions")))
        read_positions(reader, value);
    else if (str_equal(key, STR("creator")) && reader->function == NO_ID)
        reader->is_xdebug = str_starts_with(value, STR("xdebug"));
    else if (str_equal(key, STR("cmd")) && reader->is_xdebug)
        profile_set_fact(&reader->graph, STR("script"), value);
    else if (str_equal(key, STR("totals")) && str_to_u64(str_next_word(&value), 10, &total))
        reader->stated_total += total;
    else if (str_equal(key, STR("desc"))) {
        reader->graph.estimated |= str_equal(value, STR("Stacks: estimated"));
        reader->calls_are_samples |= str_equal(value, STR("Calls: not measured"));
        callgrind_events_describe(&reader->events, value);
    }
    return NULL;
}

/* "16", "0x4e15", or relative to the line before: "+3", "-2", "*". */
static bool parse_position(struct str word, uint64_t *position)
{
    if (str_equal(word, STR("*")))
        return true;
    bool is_later = str_consume(&word, STR("+")), is_earlier = str_consume(&word, STR("-"));
    uint64_t number;
    if (!str_to_u64(word, str_starts_with(word, STR("0x")) ? 16 : 10, &number))
        return false;
    *position = is_later ? *position + number : is_earlier ? *position - number : number;
    return true;
}

static bool parse_costs(struct callgrind_reader *reader, struct str line, int64_t *costs)
{
    for (size_t i = 0; i < reader->position_count; i++)
        if (!parse_position(str_next_word(&line), &reader->positions[i]))
            return false;
    for (size_t i = 0; i < reader->events.count && line.size; i++)
        if (!parse_rounded(str_next_word(&line), &costs[i]) ||
            __builtin_mul_overflow(costs[i], reader->events.factors[i], &costs[i]))
            return false;
    return true;
}

static struct error *read_costs(struct callgrind_reader *reader, struct str text)
{
    int64_t costs[PROFILE_MAX_METRICS] = {0};
    if (reader->function == NO_ID || reader->events.count == 0)
        return error_new("there are costs before any 'events:' or 'fn='");
    if (!parse_costs(reader, text, costs))
        return error_new("expected a position and its costs, but found %s", quoted(text).text);
    uint32_t line =
        reader->line_column < MOST_POSITIONS ? (uint32_t)reader->positions[reader->line_column] : 0;
    struct edge edge = {NO_ID, reader->function};
    if (reader->next == NEXT_CALL_COST) {
        edge = (struct edge){reader->function, reader->callee};
        costs[reader->events.count] = reader->calls;
        call_log_add_callee(&reader->log, reader->callee, line);
    } else if (reader->next == NEXT_OWN_COST) {
        reader->total += (uint64_t)costs[0];
        call_log_set_costs(&reader->log, line, costs);
        struct function *function = &reader->graph.functions.items[reader->function];
        /* With `line_is_sampled`, the line is no part of what identifies the function. */
        if (!function->line && function->file.size && line && !reader->inlined_file.size)
            profile_complete_function(
                &reader->graph, reader->function,
                &(struct function){.file = function->file, .line = line, .line_is_sampled = true});
    }
    reader->next = NEXT_OWN_COST;
    return profile_add_edge(&reader->graph, edge, costs) ? NULL : profile_overflow();
}

static struct error *read_line(struct callgrind_reader *reader, struct str line)
{
    if (line.size == 0 || is_one_of(line.data[0], "#="))
        return NULL;
    if (is_digit(line.data[0]) || is_one_of(line.data[0], "+-*"))
        return read_costs(reader, line);
    size_t size = 0;
    while (size < line.size && isalpha((unsigned char)line.data[size]))
        size++;
    struct str key = str_take(line, size), rest = str_drop(line, size);
    if (str_consume(&rest, STR("=")))
        return read_specification(reader, key, rest);
    if (str_consume(&rest, STR(":")))
        return read_header(reader, key, skip_blanks(rest));
    if (terminal_is_prompt(line) || terminal_is_fence(line) || terminal_has_date(line))
        return NULL;
    return error_new("%s is no line of callgrind's format", quoted(line).text);
}

static struct error *check_whole(const struct callgrind_reader *reader)
{
    bool lacks_script =
        reader->is_xdebug && profile_find_function(&reader->graph, STR("main()")) == NO_ID;
    if (reader->next == NEXT_CALL_COST || lacks_script)
        return error_new("cut off before its end; is the program still running, or was it killed?");
    if (reader->graph.edges.count == 0)
        return error_new("it is a callgrind file without any costs");
    return NULL;
}

/* A function costs what it spent itself and in its calls. Whatever of that its callers don't
 * account for was spent in it as a root. */
static struct error *find_root_costs(struct profile *graph, size_t cost_count)
{
    size_t edge_count = graph->edges.count;
    for (size_t row = 0; row < edge_count; row++) {
        struct edge edge = graph->edges.items[row];
        int64_t costs[PROFILE_MAX_METRICS] = {0}, negated[PROFILE_MAX_METRICS] = {0};
        if (edge.caller == NO_ID)
            continue;
        for (size_t i = 0; i < cost_count; i++) {
            costs[i] = profile_values(graph, row)[i];
            if (__builtin_sub_overflow(0, costs[i], &negated[i]))
                return profile_overflow();
        }
        if (!profile_add_edge(graph, (struct edge){NO_ID, edge.caller}, costs) ||
            !profile_add_edge(graph, (struct edge){NO_ID, edge.callee}, negated))
            return profile_overflow();
    }
    return NULL;
}

static struct error *make_graph(struct callgrind_reader *reader, struct profile *result)
{
    struct profile *graph = &reader->graph;
    size_t cost_count = reader->events.count;
    struct error *error = find_root_costs(graph, cost_count);
    bool *is_called = xcalloc(graph->functions.count, sizeof *is_called);
    vector_each (edge, &graph->edges)
        is_called[edge->callee] |= edge->caller != NO_ID && edge->caller != edge->callee;
    if (!reader->has_calls || reader->calls_are_samples)
        result->metric_count = cost_count;
    for (size_t row = 0; !error && row < graph->edges.count; row++) {
        struct edge edge = graph->edges.items[row];
        int64_t values[PROFILE_MAX_METRICS] = {0};
        memcpy(values, profile_values(graph, row), graph->metric_count * sizeof *values);
        bool is_needed = edge.caller != NO_ID;
        for (size_t i = 0; i < cost_count; i++)
            is_needed |= values[i] != 0;
        if (!is_called[edge.callee] && edge.caller == NO_ID)
            values[cost_count] = is_needed = true;
        if (is_needed)
            profile_add_edge(result, edge, values);
    }
    free(is_called);
    return error;
}

static struct error *deliver(struct callgrind_reader *reader, struct input_file *input,
                             struct profile_sink *sink)
{
    call_log_end(&reader->log);
    size_t cost_count = reader->events.count;
    bool has_tree = reader->is_xdebug && !reader->log.is_broken && cost_count <= CALL_LOG_COSTS &&
                    reader->graph.metric_count > cost_count;
    struct profile result;
    profile_init_like(&result, &reader->graph, has_tree ? PROFILE_TREE : PROFILE_GRAPH);
    profile_copy_functions(&result, &reader->graph);
    struct error *error =
        has_tree ? call_log_fill_tree(&reader->log, &result) : make_graph(reader, &result);
    if (!error && reader->events.has_fine_time)
        rescale_to_microseconds(&result, 0);
    if (!error && reader->stated_total && reader->stated_total != reader->total)
        warnings_add(sink->warnings,
                     "%s: its costs add up to %" PRIu64 ", but it says that they total %" PRIu64,
                     input->name, reader->total, reader->stated_total);
    if (!error)
        error = input_file_deliver(input, &result, sink);
    profile_deinit(&result);
    return error;
}

static void names_deinit(struct names *names)
{
    string_table_deinit(&names->texts);
    id_map_deinit(&names->by_number);
}

static struct error *read_callgrind(struct input_file *input, struct profile_sink *sink)
{
    struct callgrind_reader reader = {.position_count = 1, .function = NO_ID, .callee = NO_ID};
    profile_init(&reader.graph, PROFILE_GRAPH);
    struct error *error = NULL;
    for (struct str line; !error && input_file_line(input, &line);)
        error =
            error_context(read_line(&reader, str_trim(line)), "line %" PRIu64, input->line_number);
    if (!error)
        error = check_whole(&reader);
    if (!error)
        error = deliver(&reader, input, sink);
    profile_deinit(&reader.graph);
    callgrind_events_deinit(&reader.events);
    names_deinit(&reader.objects);
    names_deinit(&reader.files);
    names_deinit(&reader.functions);
    buffer_deinit(&reader.scratch);
    call_log_deinit(&reader.log);
    return error;
}

static bool recognise(struct str start)
{
    char terminator = str_contains(start, STR("\n")) ? '\n' : '\r';
    for (bool has_events = false; start.size;) {
        struct str line = str_trim(str_next(&start, terminator));
        if (str_equal(line, STR("# callgrind format")) ||
            str_starts_with(line, STR("creator: xdebug")) ||
            (has_events && str_starts_with(line, STR("fn="))))
            return true;
        has_events |= str_starts_with(line, STR("events:"));
    }
    return false;
}

const struct format callgrind_input_format = {
    .name = "callgrind",
    .is_import = true,
    .recognise = recognise,
    .read = read_callgrind,
};
