#include "record/collector.h"

#include <stdio.h>

/* Paths and thread names can hold ids, and be without number. Memory must not follow them. */
enum { MOST_LABEL_SETS = 2000 };

static void start_profile(struct collector *collector)
{
    profile_init(&collector->profile, PROFILE_TREE);
    profile_add_metric(&collector->profile, METRIC_SAMPLES, UNIT_COUNT);
}

void collector_init(struct collector *collector, bool per_thread)
{
    *collector = (struct collector){.per_thread = per_thread};
    start_profile(collector);
}

void collector_deinit(struct collector *collector)
{
    profile_deinit(&collector->profile);
    vector_deinit(&collector->last_nodes);
    buffer_deinit(&collector->scratch);
}

void collector_take(struct collector *collector, struct profile *profile)
{
    *profile = collector->profile;
    collector->last_nodes.count = 0;
    start_profile(collector);
}

static uint32_t descend(struct collector *collector, uint32_t node, struct str name)
{
    return profile_node(&collector->profile, node, profile_function(&collector->profile, name));
}

static uint32_t add_frame(struct collector *collector, uint32_t parent, size_t depth,
                          const struct frame *frame)
{
    struct profile *profile = &collector->profile;
    struct str name = frame_name(frame, &collector->scratch);
    if (depth < collector->last_nodes.count) {
        uint32_t last = collector->last_nodes.items[depth];
        const struct node *node = &profile->nodes.items[last];
        if (node->parent == parent && str_equal(profile_name(profile, node->function), name))
            return last;
    }
    uint32_t function = profile_function(profile, name);
    profile_place_function(profile, function, frame->file, frame->first_line);
    collector->last_nodes.count = depth;
    vector_push(&collector->last_nodes, profile_node(profile, parent, function));
    return *vector_last(&collector->last_nodes);
}

static uint32_t add_frames(struct collector *collector, uint32_t node,
                           const struct thread_stack *stack)
{
    if (stack->cut_reason) {
        collector->scratch.size = 0;
        buffer_printf(&collector->scratch, "[truncated: %s]", stack->cut_reason);
        node = descend(collector, node, buffer_str(&collector->scratch));
    } else if (stack->frames.count == 0) {
        bool idle = stack->php.state == PHP_IDLE;
        node = descend(collector, node, idle ? STR("[idle]") : STR("[no PHP code]"));
    }
    size_t count = stack->frames.count;
    for (size_t depth = 0; depth < count; depth++)
        node = add_frame(collector, node, depth, &stack->frames.items[count - 1 - depth]);
    return node;
}

static struct str bounded_value(struct profile *profile, struct str value)
{
    if (profile->label_sets.count < MOST_LABEL_SETS ||
        string_table_find(&profile->strings, value) != NO_ID)
        return value;
    profile_add_note(profile, STR("too many different paths or thread names: the later ones are "
                                  "labelled (other)"));
    return STR("(other)");
}

static uint32_t add_labels(struct collector *collector, const struct thread_stack *stack,
                           const struct probe *thread, struct str thread_name)
{
    struct profile *profile = &collector->profile;
    struct label labels[4];
    size_t count = 0;
    labels[count++] = (struct label){STR("thread"), bounded_value(profile, thread_name)};
    const struct php_stack *php = &stack->php;
    if (php->state == PHP_RUNNING && php->request.path.size)
        labels[count++] = (struct label){STR("path"), bounded_value(profile, php->request.path)};
    char pid[16], tid[16];
    if (collector->per_thread) {
        snprintf(pid, sizeof pid, "%d", thread->pid);
        snprintf(tid, sizeof tid, "%d", thread->tid);
        labels[count++] = (struct label){STR("pid"), str_of(pid)};
        labels[count++] = (struct label){STR("tid"), str_of(tid)};
    }
    return profile_label_set(profile, labels, count);
}

struct sample collector_classify(struct collector *collector, const struct thread_stack *stack,
                                 const struct probe *thread, struct str thread_name)
{
    uint32_t root = NO_ID;
    if (collector->per_thread) {
        collector->scratch.size = 0;
        buffer_printf(&collector->scratch, "[thread %d %.*s]", thread->tid, STR_ARG(thread_name));
        root = descend(collector, root, buffer_str(&collector->scratch));
    }
    return (struct sample){.node = add_frames(collector, root, stack),
                           .label_set = add_labels(collector, stack, thread, thread_name)};
}

void collector_count(struct collector *collector, struct sample sample)
{
    profile_add_sample(&collector->profile, sample, &(int64_t){1});
}
