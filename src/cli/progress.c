#include "cli/progress.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/cli.h"

#define REDRAW_GAP_NS (100 * NS_PER_MS)

enum { BAR_WIDTH = 24 };

static void draw(void *context)
{
    const struct loop *loop = context;
    const struct record_counts *counts = recorder_counts(loop->recorder);
    double share = loop_share_done(loop);

    struct buffer line = {0};
    if (share >= 0) {
        buffer_append_byte(&line, '[');
        for (int i = 0; i < BAR_WIDTH; i++)
            buffer_append_byte(&line, i < share * BAR_WIDTH ? '#' : '.');
        buffer_printf(&line, "] %3.0f%%  ", share * 100);
    }
    buffer_printf(&line, "%s rounds, %s stacks; Ctrl-C ends it",
                  grouped((int64_t)counts->rounds).text, grouped((int64_t)counts->stacks).text);
    /* A line that wraps can't be drawn over. */
    unsigned columns = cli_columns(stderr);
    cli_set_status(columns ? str_take(buffer_str(&line), columns - 1) : buffer_str(&line));
    buffer_deinit(&line);
}

void progress_add_to(struct loop *loop)
{
    if (isatty(STDERR_FILENO) && !str_equal(str_of(getenv("TERM")), STR("dumb")))
        loop_add_task(
            loop, (struct loop_task){.run = draw, .context = loop, .interval_ns = REDRAW_GAP_NS});
}
