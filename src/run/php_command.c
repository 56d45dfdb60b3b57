#include "run/php_command.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/str.h"

/* As much of a script's first line as the kernel reads. */
enum { FIRST_LINE_SIZE = 256 };

static void append_words(word_list *list, char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        vector_push(list, xstrdup(words[i]));
}

static void free_words(word_list *list)
{
    vector_each (word, list)
        free(*word);
    vector_deinit(list);
}

static bool is_interpreter(const char *program)
{
    struct str name = str_basename(str_of(program)), before, after;
    if (str_ends_with(name, STR(".php")) || !str_cut(name, STR("php"), &before, &after))
        return false;
    const char *flavour = after.data + strspn(after.data, "0123456789.-_");
    return !*flavour || strcmp(flavour, "cli") == 0 || strcmp(flavour, "zts") == 0;
}

/* Returns the letter of one of PHP's options, given in its short or long form. If the value is in
 * the same word, `*value` points to it. */
static char option_letter(const char *word, const char **value)
{
    static const struct {
        const char *name;
        char letter;
    } long_forms[] = {
        {"--php-ini", 'c'},        {"--define", 'd'},       {"--no-php-ini", 'n'},
        {"--zend-extension", 'z'}, {"--file", 'f'},         {"--run", 'r'},
        {"--server", 'S'},         {"--docroot", 't'},      {"--process-begin", 'B'},
        {"--process-code", 'R'},   {"--process-file", 'F'}, {"--process-end", 'E'},
    };
    *value = NULL;
    if (word[1] != '-') {
        *value = word[2] ? word + 2 : NULL;
        return word[1];
    }
    size_t length = strcspn(word, "=");
    for (size_t i = 0; i < ARRAY_SIZE(long_forms); i++) {
        if (str_equal((struct str){word, length}, str_of(long_forms[i].name))) {
            *value = word[length] ? word + length + 1 : NULL;
            return long_forms[i].letter;
        }
    }
    return '-';
}

/* Takes PHP's own options, and returns what follows them. */
static char *const *take_options(struct php_command *command, char *const *argv)
{
    for (; *argv && **argv == '-' && (*argv)[1] && strcmp(*argv, "--") != 0; argv++) {
        const char *word = *argv, *value;
        char letter = option_letter(word, &value);
        bool value_follows = !value && argv[1] && strchr("cdzfrStBRFE", letter);
        if (value_follows)
            value = *++argv;
        if (letter == 'n' || (value && strchr("cdz", letter))) {
            vector_push(&command->ini_options, xasprintf("-%c%s", letter, value ? value : ""));
            continue;
        }
        vector_push(&command->other_options, xstrdup(word));
        if (value_follows)
            vector_push(&command->other_options, xstrdup(value));
    }
    return argv;
}

/* Takes each `env` with its options and assignments, and returns the command that it would run. */
static char *const *take_launcher(struct php_command *command, char *const *argv)
{
    while (*argv && str_equal(str_basename(str_of(*argv)), STR("env"))) {
        append_words(&command->launcher, argv++, 1);
        for (; *argv && (**argv == '-' || strchr(*argv, '=')); argv++) {
            /* -S only splits a "#!" line into words, which is done by now. */
            if (strcmp(*argv, "-S") == 0)
                continue;
            if (argv[1] && str_is_one_of(str_of(*argv), "-u --unset -C --chdir"))
                append_words(&command->launcher, argv++, 1);
            append_words(&command->launcher, argv, 1);
        }
    }
    return argv;
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* Looks along the PATH that the command will have, and else takes the name as it is. */
static char *find_script(const struct php_command *command, const char *name)
{
    struct str folders = str_of(getenv("PATH"));
    vector_each (word, &command->launcher) {
        struct str assignment = str_of(*word);
        if (str_consume(&assignment, STR("PATH=")))
            folders = assignment;
    }
    while (!strchr(name, '/') && folders.size) {
        struct str folder = str_next(&folders, ':');
        char *path = xasprintf("%.*s/%s", STR_ARG(folder.size ? folder : STR(".")), name);
        if (is_file(path) && access(path, X_OK) == 0)
            return path;
        free(path);
    }
    return xstrdup(name);
}

/* The words of a script's "#!" line; "php" for PHP code without one; none for any other file. */
static word_list interpreter_of(const char *script)
{
    char start[FIRST_LINE_SIZE];
    ssize_t size = 0;
    int fd = is_file(script) ? open(script, O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        size = read(fd, start, sizeof start);
        close(fd);
    }
    struct str text = {start, size > 0 ? (size_t)size : 0}, line = str_next(&text, '\n');
    word_list words = {0};
    if (str_consume(&line, STR("#!"))) {
        for (struct str word; (word = str_next_word(&line)).size;)
            vector_push(&words, str_dup(word));
    } else if (str_starts_with(line, STR("<?php"))) {
        vector_push(&words, xstrdup("php"));
    }
    return words;
}

/* Takes the interpreter and all that follows it. Fails if `argv` doesn't start with one. */
static bool take_php(struct php_command *command, char *const *argv)
{
    if (!*argv || !is_interpreter(*argv))
        return false;
    command->program = xstrdup(*argv);
    for (argv = take_options(command, argv + 1); *argv; argv++)
        append_words(&command->rest, argv, 1);
    return true;
}

struct error *php_command_parse(char *const *argv, struct php_command *command)
{
    *command = (struct php_command){0};
    argv = take_launcher(command, argv);
    if (!*argv)
        return error_new("no command given; end the line with -- php SCRIPT");

    /* A wrapper that is named like PHP may be a shell script, and is run as it is. */
    if (take_php(command, argv))
        return NULL;
    char *script = find_script(command, *argv);
    word_list words = interpreter_of(script);
    vector_push(&words, script);
    for (char *const *argument = argv + 1; *argument; argument++)
        append_words(&words, argument, 1);
    vector_push(&words, NULL);
    bool is_php = take_php(command, take_launcher(command, words.items));
    free_words(&words);
    return is_php ? NULL
                  : error_new("%s is neither PHP nor a file that starts as a PHP script does; name "
                              "PHP itself, as in -- php %s",
                              *argv, *argv);
}

void php_command_init_bare(struct php_command *bare, const struct php_command *command)
{
    *bare = (struct php_command){.program = xstrdup(command->program)};
    append_words(&bare->launcher, command->launcher.items, command->launcher.count);
}

void php_command_deinit(struct php_command *command)
{
    free(command->program);
    free_words(&command->launcher);
    free_words(&command->ini_options);
    free_words(&command->other_options);
    free_words(&command->rest);
}

void php_command_set(struct php_command *command, const char *name, const char *value)
{
    char *option = *value ? xasprintf("-d%s='%s'", name, value) : xasprintf("-d%s=", name);
    vector_push(&command->ini_options, option);
}

void php_command_suggest(struct php_command *command, const char *name, const char *value)
{
    php_command_set(command, name, value);
    word_list *options = &command->ini_options;
    char *option = *vector_last(options);
    memmove(options->items + 1, options->items, (options->count - 1) * sizeof option);
    options->items[0] = option;
}

void php_command_export(struct php_command *command, const char *name, const char *value)
{
    if (command->launcher.count == 0)
        vector_push(&command->launcher, xstrdup("env"));
    vector_push(&command->launcher, xasprintf("%s=%s", name, value));
}

char **php_command_argv(const struct php_command *command)
{
    word_list argv = {0};
    vector_each (word, &command->launcher)
        vector_push(&argv, *word);
    vector_push(&argv, command->program);
    const word_list *lists[] = {&command->ini_options, &command->other_options, &command->rest};
    for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
        vector_each (word, lists[i])
            vector_push(&argv, *word);
    vector_push(&argv, NULL);
    return argv.items;
}
