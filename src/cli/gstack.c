/* gstack's and pstack's own arguments, messages and exit statuses. */
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/gstack.h"

static void print_usage(FILE *stream, const char *name)
{
    fprintf(stream, "Usage: %s <process-id>\n", name);
}

static bool process_exists(const char *id)
{
    uint64_t pid;
    return str_to_u64(str_of(id), 10, &pid) && pid > 0 && pid <= INT_MAX &&
           (getpgid((pid_t)pid) >= 0 || errno != ESRCH);
}

int gstack_main(const char *name, int argc, char **argv)
{
    if (argc == 2 && (strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "--help") == 0)) {
        print_usage(stdout, name);
        puts("Prints the stack of each thread of a running process.\n"
             "This is xhstack; 'xhstack --help' shows what else it does.");
        return EXIT_DONE;
    }
    if (argc == 2 && (strcmp(argv[1], "-v") == 0 || strcmp(argv[1], "--version") == 0)) {
        printf("%s (xhstack) " XHSTACK_VERSION "\n", name);
        return EXIT_DONE;
    }
    if (argc != 2 || argv[1][0] == '-') {
        print_usage(stderr, name);
        return EXIT_FAILED;
    }
    if (!process_exists(argv[1])) {
        fprintf(stderr, "Process %s not found.\n", argv[1]);
        return EXIT_FAILED;
    }
    char *arguments[] = {"dump", "--format=gstack", argv[1], NULL};
    return dump_command.run(ARRAY_SIZE(arguments) - 1, arguments);
}
