/* PHP's own stack and request, read out of a process's memory. */
#pragma once

#include "symbols/address_space.h"
#include "unwind/unwind.h"

struct php_options {
    const char *layout_path; /* a layout that the user made; may be NULL */
    bool show_query;         /* keep the values in a request's query string */
    bool skip_lines;         /* leave each frame's `line` 0, which saves reads */
};

/* Fails if the user's layout can't be used: to ask before any process is read. */
struct error *php_options_check(const struct php_options *options) MUST_USE;

struct php_reader;

/* `*reader` is NULL for a process without PHP. An error says why a PHP can't be read, and what to
 * do about it; with the code EAGAIN, it is starting or ending, which is no fault.
 * `space` and `memory` must outlive the reader. */
struct error *php_reader_new(struct address_space *space, struct memory *memory,
                             const struct php_options *options,
                             struct php_reader **reader) MUST_USE;
void php_reader_free(struct php_reader *reader);

struct php_frame {
    struct str function; /* as the extension names it */
    struct str file;     /* empty for a builtin */
    uint32_t line;       /* where it is now; 0 unless certain */
    uint32_t first_line; /* where it is declared; 0 for a builtin */
};

struct php_request {
    struct str method, script; /* empty when unknown; the command line has only a script */
    struct str uri, path;      /* as the client asked, with and without the query */
    int64_t start_ns;          /* since the epoch; 0 when unknown */
};

enum php_state {
    PHP_RUNNING,    /* a request is under way, though perhaps no PHP code */
    PHP_IDLE,       /* between requests */
    PHP_UNREADABLE, /* what was read didn't hold together, in several tries */
};

/* Borrows from the reader until its next `php_read`. */
struct php_stack {
    enum php_state state;
    const struct php_frame *frames; /* leaf first */
    size_t frame_count;
    struct php_request request;
};

enum php_motion {
    PHP_MAY_BE_RUNNING, /* the reader checks for itself that nothing moved */
    PHP_HELD_STILL,     /* stopped, or blocked with the caller checking that it stayed so */
};

/* Reads the PHP thread's stack, and does nothing but read memory: it may run during a stop.
 * `registers` are given only if they are from that stop, or from a core file. */
void php_read(struct php_reader *reader, enum php_motion motion, const struct registers *registers,
              struct php_stack *stack);

/* One frame of a mixed stack, as an index into the native or the PHP frames. */
struct mixed_frame {
    bool is_php;
    uint32_t index;
};

typedef VECTOR(struct mixed_frame) mixed_stack;

/* Puts the frames of the last `php_read` in their places among native frames of the same instant,
 * leaf first, replacing what `mixed` held. With `fold`, the interpreter's dispatch frames are left
 * out. No PHP frame is lost, even where the native stack is cut. The running function may gain
 * its line here, as that can take the native frames to confirm. */
void php_join(struct php_reader *reader, const struct native_stack *native, bool fold,
              mixed_stack *mixed);
