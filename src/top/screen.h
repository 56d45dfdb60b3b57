/* The live view on a terminal, with its keys. There is one screen at a time. */
#pragma once

#include "top/figures.h"

struct top_screen;

/* Takes over the terminal of standard input and output. NULL if it can't draw a screen. */
struct top_screen *top_screen_open(bool colour);
void top_screen_close(struct top_screen *screen);

/* Gives the terminal back as it was found, in a way that is safe in a signal handler: for a program
 * that is about to die. */
void top_screen_rescue(void);

/* `status` is a word or two, such as "paused", or empty. */
void top_screen_draw(struct top_screen *screen, const struct top_data *data, struct str status);

/* Shows a copy of `message` in place of the list of keys, until the next key. */
void top_screen_say(struct top_screen *screen, struct str message);

enum top_request {
    TOP_NOTHING, /* no key is waiting */
    TOP_REDRAW,
    TOP_PAUSE, /* or resume, if paused */
    TOP_RESET,
    TOP_SAVE,
    TOP_QUIT,
};

/* Acts on one key, without waiting for it. */
enum top_request top_screen_poll(struct top_screen *screen);

/* The file that the user named for TOP_SAVE. Valid until the next poll. */
const char *top_screen_save_path(struct top_screen *screen);
