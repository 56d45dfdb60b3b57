/* The words for a wait and for a thread, which the writers share. */
#include "base/text.h"
#include "dump/write.h"

void describe_wait(struct buffer *text, const struct wait *wait)
{
    text_append_printable(text, wait->syscall);
    struct str thing = wait->path.size ? wait->path : wait->object;
    if (thing.size) {
        buffer_append(text, STR(" on "));
        text_append_printable(text, thing);
    }
}

void describe_peers(struct buffer *text, const struct wait *wait)
{
    text_append_printable(text, wait->peer_name.size ? wait->peer_name : STR("a process"));
    buffer_printf(text, " (pid %d)", wait->peers[0]);
    for (size_t i = 1; i < wait->peer_count && i < LISTED_IDS; i++)
        buffer_printf(text, "%s%d", i == 1 ? " and " : ", ", wait->peers[i]);
    if (wait->peer_count > LISTED_IDS)
        buffer_append(text, STR(", …"));
}

void describe_other_end(struct buffer *text, const struct wait *wait)
{
    if (wait->peer_count) {
        buffer_append(text, STR(", with "));
        describe_peers(text, wait);
        buffer_append(text, STR(" at the other end"));
    }
    if (wait->queued)
        buffer_printf(text, ", %s byte%s queued", grouped((int64_t)wait->queued).text,
                      plural(wait->queued));
}

const char *thread_noun(const struct thread_dump *thread, bool is_one_thread)
{
    if (thread && thread->runs_php && (thread->request.uri.size || thread->php_idle))
        return "worker";
    return is_one_thread ? "thread" : "process";
}
