/* A core file as a source of registers and memory. */
#pragma once

#include "symbols/address_space.h"

struct core_thread {
    pid_t tid;
    struct registers registers;
    struct blocked_call call;
    int64_t result; /* of that call */
    uint64_t tls;   /* the register that points to its TLS, if that has a note of its own */
};

struct core {
    const struct arch *arch;
    pid_t pid;
    struct str name;    /* the process's short name */
    struct str command; /* the start of its command line */
    int signal;         /* what ended it, or 0; the first thread took it */
    bool has_signal_code, has_fault_address;
    int signal_code; /* as si_code */
    uint64_t fault_address;
    VECTOR(struct core_thread) threads;
    struct maps maps;
    struct memory *memory;       /* the core's bytes, else those of the mapped files */
    struct address_space *space; /* ready to use */
    bool incomplete;             /* it is cut off, or a file is missing or wrong (with a warning) */
};

/* `executable` may be NULL, for the path that the core names. */
struct error *core_open(const char *path, const char *executable, struct module_cache *cache,
                        struct warnings *warnings, struct core **core) MUST_USE;
void core_close(struct core *core);
