#include "watch/quota.h"

#include "base/clock.h"
#include "base/text.h"

#define MINUTE_NS (60 * NS_PER_SECOND)

bool quota_take(struct quota *quota, int64_t now_ns, bool has_room)
{
    int64_t full_ns =
        (quota->full_ns > now_ns ? quota->full_ns : now_ns) + MINUTE_NS / quota->most_a_minute;
    if (!has_room || full_ns > now_ns + MINUTE_NS) {
        quota->skipped++;
        return false;
    }
    quota->full_ns = full_ns;
    return true;
}

void quota_warn(struct quota *quota, int64_t now_ns, struct warnings *warnings)
{
    uint64_t count = quota->skipped - quota->skips_told;
    if (count == 0 || now_ns < quota->next_warning_ns)
        return;
    warnings_add(warnings, "skipped %s stall%s that came too fast; see --max-saves",
                 grouped((int64_t)count).text, plural(count));
    quota->skips_told = quota->skipped;
    quota->next_warning_ns = now_ns + MINUTE_NS;
}
