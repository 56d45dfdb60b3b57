#include "symbols/jit.h"

#include "process/task.h"
#include "symbols/code.h"
#include "symbols/module.h"

#define NODE_EXPORT "node_module_register"

bool jit_is_node(const struct module *module)
{
    struct symbol symbol;
    return symbol_table_find(&module->exports, STR(NODE_EXPORT), &symbol);
}

struct jit jit_identify(struct address_space *space, struct memory *memory)
{
    struct exported_symbol export;
    if (address_space_find_export(space, NODE_EXPORT, &export))
        return (struct jit){.kind = JIT_NODE};
    if (!address_space_find_export(space, "JVM_MonitorWait", &export)) {
        bool is_php = address_space_find_export(space, "zend_execute_ex", &export);
        return (struct jit){.kind = is_php ? JIT_PHP : JIT_UNKNOWN};
    }

    const struct code *libjvm = address_space_code(space, export.address);
    struct symbol flag;
    uint8_t value;
    if (!libjvm || !libjvm->module ||
        !module_find_symbol(libjvm->module, STR("PreserveFramePointer"), &flag) ||
        !memory_read(memory, flag.address + libjvm->bias, sizeof value, &value))
        return (struct jit){.kind = JIT_HOTSPOT};
    return (struct jit){JIT_HOTSPOT, .keeps_frame_pointers = value, .omits_frame_pointers = !value};
}

static pid_t process_of(pid_t tid)
{
    struct task_status status;
    return task_read_status(tid, &status) ? status.pid : tid;
}

void jit_advise_on_names(struct jit jit, pid_t tid, bool has_map, struct warnings *warnings)
{
    pid_t pid = process_of(tid);
    if (jit.kind == JIT_HOTSPOT && has_map)
        warnings_add(warnings,
                     "Java has compiled code since it wrote its perf map, so some names are "
                     "missing, and others may be out of date; run 'jcmd %d Compiler.perfmap' again",
                     pid);
    else if (jit.kind == JIT_HOTSPOT)
        warnings_add(warnings,
                     "Java's JIT code has no names without a perf map; to write one, run "
                     "'jcmd %d Compiler.perfmap' (Java 17 or later)",
                     pid);
    else if (jit.kind == JIT_NODE && !has_map)
        warnings_add(warnings,
                     "Node's JIT code has no names without a perf map; start process %d with "
                     "'node --perf-basic-prof --interpreted-frames-native-stack'",
                     pid);
    else if (jit.kind != JIT_PHP && !has_map) /* nothing makes PCRE write one */
        warnings_add(warnings,
                     "process %d runs JIT code, which has no names without a perf map; have its "
                     "runtime write /tmp/perf-PID.map",
                     pid);
}

void jit_advise_on_frames(pid_t tid, struct warnings *warnings)
{
    warnings_add(warnings,
                 "Java's stacks are cut at compiled code; start process %d with "
                 "'java -XX:+PreserveFramePointer'",
                 process_of(tid));
}
