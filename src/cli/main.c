/* Picks the subcommand. */
#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/edit_distance.h"
#include "cli/gstack.h"
#include "cli/options.h"

static const struct command *const commands[] = {
    &dump_command, &record_command, &top_command,  &watch_command,   &heap_command,
    &run_command,  &report_command, &diff_command, &convert_command, &push_command,
};

enum { MOST_TYPO_EDITS = 2 };

static void print_overview(void)
{
    puts("Usage: xhstack PID\n"
         "       xhstack CORE-FILE\n"
         "       xhstack SUBCOMMAND [ARGUMENTS]\n\n"
         "Shows where a running program spends its time, or where it is stuck.\n\n"
         "Subcommands:");
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
        printf("  %-9s%s\n", commands[i]->name, commands[i]->summary);
    puts("\nExamples:\n"
         "  xhstack 812\n"
         "  xhstack record -p 812 -d 10 -o profile.html\n"
         "  xhstack run -- php script.php\n\n"
         "'xhstack SUBCOMMAND --help' tells more; 'xhstack --version' shows the version.");
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

static int reject_word(const char *word)
{
    const char *nearest = NULL;
    size_t half = strlen(word) / 2;
    size_t fewest_edits = (half < MOST_TYPO_EDITS ? half : MOST_TYPO_EDITS) + 1;
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        size_t edits = edit_distance(str_of(word), str_of(commands[i]->name));
        if (edits < fewest_edits) {
            fewest_edits = edits;
            nearest = commands[i]->name;
        }
    }
    if (nearest)
        cli_say("'%s' is not a subcommand; did you mean '%s'?", word, nearest);
    else
        cli_say("'%s' is neither a process id nor a subcommand; for a program of that name, run "
                "'xhstack --process %s', or see 'xhstack --help'",
                word, word);
    return EXIT_USAGE;
}

static bool is_either(const char *word, const char *one, const char *other)
{
    return strcmp(word, one) == 0 || strcmp(word, other) == 0;
}

static int print_help(const char *topic)
{
    const struct command *command = topic ? find_command(topic) : NULL;
    if (topic && !command)
        return reject_word(topic);
    if (command)
        command_print_help(command);
    else
        print_overview();
    return EXIT_DONE;
}

/* By its name too, so that `dump` gets to say what is wrong with one that is packed or cut off. */
static bool may_be_core(const char *path)
{
    char magic[SELFMAG] = "";
    FILE *file = fopen(path, "rbe");
    if (!file)
        return true;
    bool is_elf = fread(magic, sizeof magic, 1, file) == 1 && memcmp(magic, ELFMAG, SELFMAG) == 0;
    fclose(file);
    return is_elf || str_contains(str_basename(str_of(path)), STR("core"));
}

static int open_file(int argc, char **argv)
{
    if (may_be_core(argv[1]))
        return dump_command.run(argc, argv);
    cli_say("%s is not a core file; if it is a profile or a log, run 'xhstack report %s'", argv[1],
            argv[1]);
    return EXIT_USAGE;
}

static int dispatch(int argc, char **argv)
{
    struct str name = str_basename(str_of(argv[0]));
    if (str_equal(name, STR("gstack")) || str_equal(name, STR("pstack")))
        return gstack_main(name.data, argc, argv);
    if (argc < 2) {
        cli_say("no process id given; run 'xhstack PID', or see 'xhstack --help'");
        return EXIT_USAGE;
    }
    const char *word = argv[1];
    if (is_either(word, "-h", "--help") || strcmp(word, "help") == 0)
        return print_help(argv[2]);
    if (is_either(word, "-V", "--version")) {
        puts("xhstack " XHSTACK_VERSION);
        return EXIT_DONE;
    }
    const struct command *command = find_command(word);
    if (command)
        return command->run(argc - 1, argv + 1);
    struct stat file;
    if (!is_pid_list(word) && stat(word, &file) == 0 && S_ISREG(file.st_mode))
        return open_file(argc, argv);
    if (isdigit((unsigned char)word[0]) || word[0] == '-' || !word[0] || strchr(word, '/'))
        return dump_command.run(argc, argv);
    return reject_word(word);
}

static void on_memory_exhausted(void)
{
    fputs("xhstack: out of memory\n", stderr);
    _exit(EXIT_FAILED);
}

int main(int argc, char **argv)
{
    alloc_on_exhaustion(on_memory_exhausted);
    cli_survive_signal(SIGXFSZ);

    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_result(error_errno(errno ? errno : EIO, "cannot write to standard output"));
    return status;
}
