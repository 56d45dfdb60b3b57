/* The name of a session's file holds its id, with which anyone can act as that user. */
#include <ctype.h>

#include "base/buffer.h"
#include "php/php.h"

enum { SHORTEST_USUAL_ID = 22 };

/* A short word in a longer name, as in sess_handler.php, is none. */
static size_t id_length(struct str text)
{
    size_t length = 0;
    while (length < text.size && (isalnum((unsigned char)text.data[length]) ||
                                  text.data[length] == ',' || text.data[length] == '-'))
        length++;
    bool name_goes_on = length < text.size && text.data[length] && strchr("._/", text.data[length]);
    return name_goes_on && length < SHORTEST_USUAL_ID ? 0 : length;
}

struct str php_hide_session_ids(struct str text, struct arena *arena)
{
    if (!str_contains(text, STR("sess_")))
        return text;
    struct buffer hidden = {0};
    for (struct str before; str_cut(text, STR("sess_"), &before, &text);) {
        bool starts_name = !before.size || !isalnum((unsigned char)before.data[before.size - 1]);
        size_t length = starts_name ? id_length(text) : 0;
        buffer_append(&hidden, before);
        buffer_append(&hidden, length ? STR("sess_***") : STR("sess_"));
        text = str_drop(text, length);
    }
    buffer_append(&hidden, text);
    text = arena_str(arena, buffer_str(&hidden));
    buffer_deinit(&hidden);
    return text;
}
