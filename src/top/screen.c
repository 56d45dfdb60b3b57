#include "top/screen.h"

#include <curses.h>
#include <locale.h>
#include <term.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"

#undef lines /* term.h has a macro for each capability */

#define CONTROL(letter) ((letter)&0x1f)

enum { ESCAPE = 27, DELETE = 127, ESCAPE_DELAY_MS = 25, PAGE_ROWS = 10, WARNING_PAIR = 1 };

enum prompt { NO_PROMPT, FILTER_PROMPT, SAVE_PROMPT };

struct top_screen {
    SCREEN *terminal;
    bool colour;
    struct top_choices choices;
    enum prompt prompt;
    struct buffer filter, path, message;
};

/* Prepared beforehand, since curses may not be called from a signal handler. */
static struct {
    struct termios modes;
    char codes[256];
    size_t code_size;
    _Atomic bool armed;
} rescue;

static const char *capability(const char *name)
{
    const char *code = tigetstr(name);
    return code == (char *)-1 ? NULL : code;
}

static void prepare_rescue(void)
{
    static const char *const names[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    rescue.code_size = 0;
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        struct str code = str_of(capability(names[i])), delay;
        str_cut(code, STR("$<"), &code, &delay);
        if (code.size == 0 || code.size > sizeof rescue.codes - rescue.code_size)
            continue;
        memcpy(rescue.codes + rescue.code_size, code.data, code.size);
        rescue.code_size += code.size;
    }
    rescue.armed = true;
}

void top_screen_rescue(void)
{
    if (!rescue.armed)
        return;
    tcsetattr(STDIN_FILENO, TCSANOW, &rescue.modes);
    ssize_t written = write(STDOUT_FILENO, rescue.codes, rescue.code_size);
    (void)written;
}

/* This is checked before newterm(), which leaks memory when it doesn't know the terminal. */
static bool can_move_cursor(void)
{
    int status;
    if (setupterm(NULL, STDOUT_FILENO, &status) != OK)
        return false;
    bool can_move = capability("cup");
    del_curterm(cur_term);
    return can_move;
}

struct top_screen *top_screen_open(bool colour)
{
    if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &rescue.modes) != 0 || !can_move_cursor())
        return NULL;
    /* A small container lacks the locale that ssh passes on. */
    if (!setlocale(LC_CTYPE, ""))
        setlocale(LC_CTYPE, "C.UTF-8");
    /* Curses would prefer these variables to the terminal's real size, even after a resize. */
    unsetenv("LINES");
    unsetenv("COLUMNS");
    SCREEN *terminal = newterm(NULL, stdout, stdin);
    if (!terminal)
        return NULL;
    struct top_screen *screen = xcalloc(1, sizeof *screen);
    screen->terminal = terminal;
    prepare_rescue();
    cbreak();
    noecho();
    nodelay(stdscr, TRUE);
    keypad(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    screen->colour = colour && has_colors() && start_color() == OK && use_default_colors() == OK &&
                     init_pair(WARNING_PAIR, COLOR_YELLOW, -1) == OK;
    return screen;
}

void top_screen_close(struct top_screen *screen)
{
    endwin();
    rescue.armed = false;
    delscreen(screen->terminal);
    buffer_deinit(&screen->filter);
    buffer_deinit(&screen->path);
    buffer_deinit(&screen->message);
    free(screen);
}

static void draw_line(int row, struct str printable, chtype attributes, bool fill)
{
    struct str text = clip_to_width(printable, (size_t)COLS);
    move(row, 0);
    clrtoeol();
    if (fill)
        hline(' ' | attributes, COLS);
    attrset((int)attributes);
    addnstr(text.data ? text.data : "", (int)text.size);
    attrset(A_NORMAL);
}

static void append_keys(struct buffer *line, const struct top_screen *screen)
{
    static const char *const orders[] = {"self", "total", "name"};
    if (screen->choices.pane == PANE_STACK) {
        buffer_append(line, STR("q quit  Esc back  p pause"));
        return;
    }
    buffer_printf(line, "q quit  s sort:%s  / filter", orders[screen->choices.order]);
    if (screen->filter.size) {
        buffer_append_byte(line, ':');
        append_fitted(line, buffer_str(&screen->filter), (size_t)COLS / 4);
    }
    buffer_append(line, STR("  p pause  r reset  w save  t threads  Tab pane  Enter stack"));
}

static void draw_footer(const struct top_screen *screen, struct str status)
{
    struct buffer line = {0};
    if (screen->prompt != NO_PROMPT) {
        bool saving = screen->prompt == SAVE_PROMPT;
        buffer_append(&line, saving ? STR("Save as: ") : STR("Filter: "));
        append_fitted(&line, buffer_str(saving ? &screen->path : &screen->filter),
                      (size_t)COLS > line.size ? (size_t)COLS - line.size - 1 : 0);
    } else {
        if (status.size)
            buffer_printf(&line, "[%.*s]  ", STR_ARG(status));
        if (screen->message.size)
            text_append_printable(&line, buffer_str(&screen->message));
        else
            append_keys(&line, screen);
    }
    draw_line(LINES - 1, buffer_str(&line), A_BOLD, false);
    curs_set(screen->prompt != NO_PROMPT);
    buffer_deinit(&line);
}

void top_screen_draw(struct top_screen *screen, const struct top_data *data, struct str status)
{
    struct top_page page = {0};
    screen->choices.filter = buffer_str(&screen->filter);
    top_lay_out(data, &screen->choices, (size_t)COLS, (size_t)LINES - 1, &page);
    erase();
    for (size_t row = 0; row < page.lines.count; row++) {
        const struct top_line *line = &page.lines.items[row];
        chtype attributes = line->tint == TINT_STRONG ? A_BOLD : A_NORMAL;
        if (line->tint == TINT_WARNING && screen->colour)
            attributes = COLOR_PAIR(WARNING_PAIR);
        draw_line((int)row, line->text, line->is_header ? A_REVERSE : attributes, line->is_header);
    }
    draw_footer(screen, status);
    refresh();
    top_page_deinit(&page);
}

void top_screen_say(struct top_screen *screen, struct str message)
{
    screen->message.size = 0;
    buffer_append(&screen->message, message);
}

const char *top_screen_save_path(struct top_screen *screen)
{
    return buffer_c_string(&screen->path);
}

static void drop_last_character(struct buffer *text)
{
    while (text->size && (text->data[--text->size] & 0xc0) == 0x80)
        continue;
}

static bool is_enter(int key)
{
    return key == '\n' || key == '\r' || key == KEY_ENTER;
}

static enum top_request edit_prompt(struct top_screen *screen, int key)
{
    bool saving = screen->prompt == SAVE_PROMPT;
    struct buffer *text = saving ? &screen->path : &screen->filter;
    bool accepts = is_enter(key);
    if (key == ESCAPE || key == CONTROL('u'))
        text->size = 0;
    else if (key == KEY_BACKSPACE || key == DELETE || key == '\b')
        drop_last_character(text);
    else if (key >= ' ' && key <= UINT8_MAX)
        buffer_append_byte(text, (char)key);
    if (accepts || key == ESCAPE)
        screen->prompt = NO_PROMPT;
    return accepts && saving && text->size ? TOP_SAVE : TOP_REDRAW;
}

static void ask_for_path(struct top_screen *screen)
{
    char name[64];
    struct tm now;
    localtime_r(&(time_t){time(NULL)}, &now);
    size_t size = strftime(name, sizeof name, "xhstack-%Y%m%d-%H%M%S.pb.gz", &now);
    screen->path.size = 0;
    buffer_append(&screen->path, (struct str){name, size});
    screen->prompt = SAVE_PROMPT;
}

/* It may scroll past the last row; the next drawing clamps it. */
static void scroll_pane(size_t *scroll, int key)
{
    size_t step = key == KEY_UP || key == KEY_DOWN ? 1 : PAGE_ROWS;
    if (key == KEY_DOWN || key == KEY_NPAGE)
        *scroll += step;
    else if (key == KEY_UP || key == KEY_PPAGE)
        *scroll -= *scroll < step ? *scroll : step;
    else if (key == KEY_HOME || key == KEY_END)
        *scroll = key == KEY_HOME ? 0 : UINT32_MAX;
}

static void switch_pane(struct top_screen *screen)
{
    bool to_threads = screen->choices.pane == PANE_FUNCTIONS && !screen->choices.hide_threads;
    screen->choices.pane = to_threads ? PANE_THREADS : PANE_FUNCTIONS;
    top_screen_say(screen, to_threads
                               ? STR("the arrows now pick a thread, and Enter opens its stack")
                               : STR("the arrows now scroll the functions"));
}

static enum top_request act_on(struct top_screen *screen, int key)
{
    struct top_choices *choices = &screen->choices;
    if (choices->pane == PANE_STACK && (is_enter(key) || key == ESCAPE)) {
        choices->pane = PANE_THREADS;
        return TOP_REDRAW;
    }
    if (is_enter(key) && choices->picked_id) {
        choices->pane = PANE_STACK;
        choices->scroll[PANE_STACK] = 0;
    }
    switch (key) {
    case 'q':
        return TOP_QUIT;
    case 'p':
    case ' ':
        return TOP_PAUSE;
    case 'r':
        return TOP_RESET;
    case 's':
        choices->order = choices->order == ORDER_NAME ? ORDER_SELF : choices->order + 1;
        choices->scroll[PANE_FUNCTIONS] = 0;
        break;
    case '/':
        screen->prompt = FILTER_PROMPT;
        break;
    case ESCAPE:
        screen->filter.size = 0;
        break;
    case 'w':
        ask_for_path(screen);
        break;
    case 't':
        choices->hide_threads = !choices->hide_threads;
        screen->choices.pane = PANE_FUNCTIONS;
        break;
    case '\t':
        switch_pane(screen);
        break;
    case CONTROL('l'):
        clearok(curscr, TRUE);
        break;
    default:
        scroll_pane(choices->pane == PANE_THREADS ? &choices->cursor
                                                  : &choices->scroll[choices->pane],
                    key);
    }
    return TOP_REDRAW;
}

enum top_request top_screen_poll(struct top_screen *screen)
{
    int key = getch();
    if (key == ERR)
        return TOP_NOTHING;
    if (key == KEY_RESIZE)
        return TOP_REDRAW;
    screen->message.size = 0;
    return screen->prompt == NO_PROMPT ? act_on(screen, key) : edit_prompt(screen, key);
}
