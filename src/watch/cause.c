#include "watch/cause.h"

#include "base/text.h"
#include "dump/write.h"

enum { NAMED_NATIVE_CALLERS = 3, NAMED_PHP_CALLERS = 2, LONGEST_QUERY = 200 };

static void append_holder(struct buffer *words, const struct dump *dump,
                          const struct thread_dump *thread)
{
    const struct thread_dump *holder = dump_find_thread(dump, thread->wait.holder, NULL);
    struct str uri = holder ? holder->request.uri : STR("");
    const char *noun = thread_noun(holder, waits_for_a_thread(thread));
    buffer_printf(words, ", held by %s %d%s", noun, thread->wait.holder,
                  uri.size ? " serving " : "");
    text_append_printable(words, uri);
    if (thread->deadlocked)
        buffer_append(words, STR(", in a deadlock"));
}

bool cause_is_shown_by(const struct profile *profile, uint32_t node,
                       const struct thread_dump *thread)
{
    struct buffer scratch = {0};
    bool same = true;
    for (size_t i = 0; same && i < thread->frame_count; i++) {
        same =
            node != NO_ID && str_equal(profile_name(profile, profile->nodes.items[node].function),
                                       frame_name(&thread->frames[i], &scratch));
        node = same ? profile->nodes.items[node].parent : NO_ID;
    }
    buffer_deinit(&scratch);
    return same && thread->frame_count > 0;
}

static bool is_in_c_library(const struct profile *profile, uint32_t function)
{
    return is_c_library(profile_module_path(profile, function));
}

/* Picks the functions that tell a person most, innermost first: PHP's if there are any. Of a call
 * into the C library, only the function that the program called is picked. */
static void pick_functions(const struct profile *profile, const function_chain *chain,
                           function_chain *picked)
{
    enum code_kind kind = CODE_NATIVE;
    vector_each (function, chain)
        if (profile->functions.items[*function].kind == CODE_PHP)
            kind = CODE_PHP;
    size_t most = 1 + (kind == CODE_PHP ? NAMED_PHP_CALLERS : NAMED_NATIVE_CALLERS);
    for (size_t i = chain->count; i-- > 0 && picked->count < most;) {
        uint32_t function = chain->items[i];
        bool is_internal = i > 0 && is_in_c_library(profile, function) &&
                           is_in_c_library(profile, chain->items[i - 1]);
        if (profile->functions.items[function].kind == kind && !is_internal &&
            !profile_is_unnamed(profile, function))
            vector_push(picked, function);
    }
    if (picked->count == 0 && chain->count)
        vector_push(picked, *vector_last(chain));
}

static void put_in_words(const struct profile *profile, const function_chain *chain,
                         const struct dump *dump, pid_t tid, struct buffer *words)
{
    const struct thread_dump *thread = dump ? dump_find_thread(dump, tid, NULL) : NULL;
    const struct wait *wait = thread ? &thread->wait : &(struct wait){0};
    buffer_append(words, STR("in "));
    if (wait->holder) {
        describe_wait(words, wait);
        append_holder(words, dump, thread);
        return;
    }
    /* The program's name for a call says more than the system call's name alone. */
    size_t named = wait->path.size || wait->object.size;
    if (named)
        describe_wait(words, wait);
    function_chain picked = {0};
    pick_functions(profile, chain, &picked);
    vector_each (function, &picked) {
        buffer_append(words, str_of(named == 0 ? "" : named == 1 ? ", under " : " < "));
        text_append_printable(words, profile_name(profile, *function));
        named++;
    }
    vector_deinit(&picked);
    if (thread && thread->query.text.size) {
        buffer_append(words, STR(", for "));
        describe_query(words, &thread->query, LONGEST_QUERY);
    }
}

void cause_describe(const struct profile *profile, const struct stall *stall,
                    const struct dump *dump, struct cause *cause)
{
    cause_deinit(cause);
    function_chain chain = {0};
    profile_chain(profile, stall->node, &chain);
    cause->length_ns = stall->node_ns;
    put_in_words(profile, &chain, dump, profile->log.threads.items[stall->thread].tid,
                 &cause->words);
    vector_each (function, &chain)
        vector_push(&cause->frames, str_dup(profile_name(profile, *function)));
    vector_deinit(&chain);
}
