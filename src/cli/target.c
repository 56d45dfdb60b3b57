#include "cli/target.h"

#include <errno.h>
#include <limits.h>
#include <sys/resource.h>

#include "process/find.h"
#include "process/kernel_stack.h"

#define DEFAULT_RATE 99
#define LOWEST_RATE 0.001
#define HIGHEST_RATE 1e6

void target_init(struct target *target)
{
    *target = (struct target){.record.rate = DEFAULT_RATE};
}

void target_deinit(struct target *target)
{
    vector_deinit(&target->pids);
    vector_deinit(&target->found);
}

void target_read_pids(struct target *target, const struct options *options, const char *text)
{
    size_t before = target->pids.count;
    /* After -p $(pidof NAME) has found nothing, the next option is taken for its value. */
    for (struct str words = str_of(text[0] == '-' && !is_pid_list(text + 1) ? "" : text);
         words.size;) {
        for (struct str list = str_next_word(&words); list.size;) {
            struct str word = str_next(&list, ',');
            uint64_t pid;
            if (!str_to_u64(word, 10, &pid) || pid == 0 || pid > INT_MAX)
                options_fail(options, "'%.*s' is not a process id; a name goes after --process",
                             STR_ARG(word));
            vector_push(&target->pids, (pid_t)pid);
        }
    }
    if (target->pids.count == before)
        options_fail(options, "the process id is empty; is the program running?");
}

static void find_processes(struct target *target, const struct options *options)
{
    if (!options->value[0])
        options_fail(options, "--%s needs a value, %s", options->current->name,
                     options->current->value);
    size_t first = target->found.count;
    struct error *error = options->current->key == OPTION_PROCESS
                              ? find_processes_by_name(options->value, &target->found)
                              : find_processes_in_cgroup(options->value, &target->found);
    if (error)
        exit(cli_result(error));
    for (size_t i = first; i < target->found.count; i++)
        vector_push(&target->pids, target->found.items[i]);
}

static void set_stop_policy(struct inspect_options *inspect, const struct options *options,
                            enum stop_policy policy)
{
    static const char *const names[] = {
        [STOP_NEVER] = "no-stop", [STOP_ON_REQUEST] = "stop", [STOP_ALL_AT_ONCE] = "freeze"};
    enum stop_policy first = inspect->stops < policy ? inspect->stops : policy;
    enum stop_policy second = inspect->stops < policy ? policy : inspect->stops;
    if (first == STOP_NEVER && second != first)
        options_fail(options, "--%s and --%s rule each other out", names[first], names[second]);
    inspect->stops = second;
}

static void ask_for_kernel_frames(struct inspect_options *inspect)
{
    inspect->kernel_frames = true;
    if (!kernel_stack_is_readable())
        exit(cli_result(error_new("--kernel needs the capability SYS_ADMIN, to read "
                                  "/proc/PID/stack; run as root, with sudo")));
}

static void set_php_layout(struct php_options *php, const char *path)
{
    php->layout_path = path;
    struct error *error = php_options_check(php);
    if (error)
        exit(cli_result(error));
}

void target_read_option(struct target *target, const struct options *options)
{
    struct record_options *record = &target->record;
    struct inspect_options *inspect = &record->inspect;
    switch (options->current->key) {
    case 'p':
        target_read_pids(target, options, options->value);
        break;
    case OPTION_PROCESS:
    case OPTION_CGROUP:
        find_processes(target, options);
        break;
    case 'r':
        record->rate = strcmp(options->value, "max") == 0
                           ? 0
                           : option_number(options, LOWEST_RATE, HIGHEST_RATE);
        break;
    case OPTION_MODE:
        record->mode = (enum record_mode)option_choice(options);
        break;
    case OPTION_PER_THREAD:
        record->per_thread = true;
        break;
    case OPTION_NO_IDLE:
        record->skip_idle = true;
        break;
    case OPTION_CHILDREN:
        record->children = true;
        break;
    case OPTION_FRAMES:
        inspect->frames = (enum frames_shown)option_choice(options);
        break;
    case OPTION_VM_FRAMES:
        inspect->vm_frames = true;
        break;
    case OPTION_NAMES_ONLY:
        inspect->names_only = inspect->php.skip_lines = true;
        break;
    case OPTION_KERNEL:
        ask_for_kernel_frames(inspect);
        break;
    case OPTION_STOP:
        set_stop_policy(inspect, options, STOP_ON_REQUEST);
        break;
    case OPTION_NO_STOP:
        set_stop_policy(inspect, options, STOP_NEVER);
        break;
    case OPTION_FREEZE:
        set_stop_policy(inspect, options, STOP_ALL_AT_ONCE);
        break;
    case OPTION_SHOW_QUERY:
        inspect->php.show_query = true;
        break;
    case OPTION_PHP_LAYOUT:
        set_php_layout(&inspect->php, options->value);
        break;
    }
    if (inspect->frames == FRAMES_PHP && stops_are_requested(inspect->stops))
        options_fail(options, "--frames php never stops the target, which rules out --%s",
                     inspect->stops == STOP_ON_REQUEST ? "stop" : "freeze");
    if (inspect->frames == FRAMES_PHP && inspect->kernel_frames)
        options_fail(options, "--frames php shows no other frames, which rules out --kernel");
}

int target_result(const struct target *target, pid_t pid, struct error *error)
{
    if (!error || error->code != ESRCH)
        return cli_result(error);
    vector_each (found, &target->found) {
        if (*found == pid) {
            error_free(error);
            return EXIT_DONE;
        }
    }
    return cli_result(error);
}

void target_raise_file_limit(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

struct recorder *target_new_recorder(const struct target *target)
{
    return recorder_new(&target->record, &cli_warnings);
}

struct recorder *target_start_recorder(const struct target *target)
{
    target_raise_file_limit();
    struct recorder *recorder = target_new_recorder(target);
    bool usable = true;
    vector_each (pid, &target->pids)
        usable &= target_result(target, *pid, recorder_add_process(recorder, *pid)) == EXIT_DONE;
    if (usable && target->record.inspect.frames == FRAMES_PHP && !target->record.children &&
        !recorder_sees_php(recorder)) {
        cli_say(NO_PHP_MESSAGE);
        usable = false;
    }
    if (usable)
        return recorder;
    recorder_free(recorder);
    return NULL;
}
