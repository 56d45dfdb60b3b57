/* While the live view has the terminal: keeps warnings from spoiling the screen, and gives the
 * terminal back however the program ends. */
#pragma once

#include "top/screen.h"

/* Call `cli_catch_interrupts` first. */
void top_guard_start(struct top_screen *screen);

/* Call it once the screen is closed. Prints the warnings again, so that they stay visible. */
void top_guard_end(void);
