/* Which JIT compiler makes a process's generated code, and what to tell a user who lacks its names.
 */
#pragma once

#include "symbols/address_space.h"

struct jit {
    enum { JIT_UNKNOWN, JIT_HOTSPOT, JIT_NODE, JIT_PHP } kind;
    /* HotSpot's -XX:+PreserveFramePointer. Neither is set if libjvm has no symbols to tell by. */
    bool keeps_frame_pointers, omits_frame_pointers;
};

bool jit_is_node(const struct module *module);

/* Opens all of the process's modules. */
struct jit jit_identify(struct address_space *space, struct memory *memory);

/* `tid` is a thread of the process, which has a perf map or not. */
void jit_advise_on_names(struct jit jit, pid_t tid, bool has_map, struct warnings *warnings);
void jit_advise_on_frames(pid_t tid, struct warnings *warnings);
