/* The live view on a terminal, with its keys. There is one screen at a time. */
#pragma once

#include "top/figures.h"

struct live_screen;

/* Takes over the terminal of standard input and output. NULL if it can't draw a screen. */
struct live_screen *live_screen_open(bool colour);
void live_screen_close(struct live_screen *screen);

/* Gives the terminal back as it was found, in a way that is safe in a signal handler: for a program
 * that is about to die. */
void live_screen_rescue(void);

/* `status` is a word or two, such as "paused", or empty. */
void live_screen_draw(struct live_screen *screen, const struct live_data *data, struct str status);

/* Shows a copy of `message` in place of the list of keys, until the next key. */
void live_screen_say(struct live_screen *screen, struct str message);

enum live_request {
    LIVE_NOTHING, /* no key is waiting */
    LIVE_REDRAW,
    LIVE_PAUSE, /* or go on */
    LIVE_RESET,
    LIVE_SAVE,
    LIVE_QUIT,
};

/* Acts on one key, without waiting for it. */
enum live_request live_screen_poll(struct live_screen *screen);

/* The file that the user named for LIVE_SAVE. Valid until the next poll. */
const char *live_screen_save_path(struct live_screen *screen);
