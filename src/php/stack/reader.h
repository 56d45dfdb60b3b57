/* The inside of a php_reader, which reading and joining share. */
#pragma once

#include "php/request.h"
#include "php/stack/verifier.h"

/* What joining must know of a frame that is shown. */
struct frame_role {
    bool builtin;
    bool entered_from_c; /* else the interpreter loop that runs its caller runs it too */
    bool starts_fiber;   /* its callers are on another C stack */
    uint64_t handler;    /* a builtin's C function */
};

struct php_reader {
    struct address_space *space;
    struct php_build build;
    bool show_query, skip_lines;

    struct read_cache reads;
    struct vm_copy vm;

    /* All of this belongs to one request. */
    struct request_globals known_request;
    struct function_table functions;
    struct verifier verifier;
    struct request_text request_text;
    struct php_request request;
    bool request_is_read;

    VECTOR(uint64_t) unknown_functions;
    VECTOR(size_t) unknown_frames;               /* where each of those was met */
    VECTOR(struct php_function) frame_functions; /* one for each of the vm's frames */

    /* The last stack. */
    VECTOR(struct php_frame) frames;
    VECTOR(struct frame_role) roles;
    uint32_t line_in_register; /* the leaf's, provided that no JIT code is running it */

    struct id_map code_kinds; /* by address */
    VECTOR(uint8_t) native_kinds;
};

/* `space` is used only for joining. */
struct php_reader *php_reader_of_build(const struct php_build *build, struct address_space *space,
                                       struct memory *memory, const struct php_options *options);
