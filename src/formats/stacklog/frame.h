/* Parsing one frame of a stack log, "#3 …", in the way that each tool writes it. */
#pragma once

#include "base/str.h"

enum log_dialect {
    DIALECT_UNKNOWN,
    DIALECT_GDB,      /* gdb, gstack, pstack: "#1  0x4e1517 in fetch_row (id=3) at db.c:41" */
    DIALECT_ELFUTILS, /* eu-stack, coredumpctl: "#1  0x4e1517 fetch_row - /usr/bin/db" */
    DIALECT_XHSTACK,  /* "#1  fetch_row    db.c:41" */
};

/* Its strings point into the text. */
struct log_frame {
    enum {
        FRAME_UNREAD, /* not understood, or not yet: the next line may continue it */
        FRAME_NAMED,  /* the function is known, but the text breaks off after it */
        FRAME_WHOLE,
    } state;
    enum log_dialect dialect;
    uint32_t number;
    struct str function; /* empty without a symbol */
    struct str module, file;
    uint32_t line;
    bool is_php;
    bool is_from_pt_eustack;
    size_t address_size;
};

/* Whether the text, which is not indented, starts with "#" and a number. */
bool log_frame_starts(struct str text);

/* `text` must be one that `log_frame_starts` accepts. With DIALECT_UNKNOWN, the dialect is worked
 * out from the text. */
void log_frame_parse(struct str text, enum log_dialect dialect, struct log_frame *frame);

/* Reads "src/jobs.c:212", and eu-stack's "src/jobs.c:212:7". */
bool log_place_parse(struct str text, struct str *file, uint32_t *line);

/* The name without a symbol version such as "@@GLIBC_2.3.2"; empty for "??". "@plt" stays, because
 * the stub "read@plt" is a different function from "read". */
struct str log_symbol_name(struct str name);
