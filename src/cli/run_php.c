#include "cli/run_php.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

enum { MAX_TEXT_SIZE = 16 << 20 };

#define ANSWER_MARK "\n-- xhstack --\n"

static const char question[] =
    "echo '" ANSWER_MARK "', PHP_VERSION, PHP_EOL, ini_get('extension_dir'), PHP_EOL,"
    "extension_loaded('xhprof') ? (function_exists('xhprof_pprof') ? 'ours' : 'other') : 'none',"
    "PHP_EOL, php_ini_loaded_file(), PHP_EOL, php_ini_scanned_files();";

/* What PHP says about its settings. The other members point into `text`. */
struct answer {
    struct buffer text;
    struct str warnings, version, extension_dir, xhprof, ini_files;
};

bool php_is_interpreter(const char *program)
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

/* Ini options are kept as one word each: "-dname=value". */
void php_command_init(struct php_command *command, char **argv)
{
    *command = (struct php_command){.program = *argv++};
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
    command->rest = argv;
}

void php_command_deinit(struct php_command *command)
{
    vector_each (option, &command->ini_options)
        free(*option);
    vector_each (option, &command->other_options)
        free(*option);
    vector_deinit(&command->ini_options);
    vector_deinit(&command->other_options);
}

void php_command_set(struct php_command *command, const char *name, const char *value)
{
    char *option = *value ? xasprintf("-d%s='%s'", name, value) : xasprintf("-d%s=", name);
    vector_push(&command->ini_options, option);
}

char **php_command_argv(const struct php_command *command)
{
    VECTOR(char *) argv = {0};
    vector_push(&argv, (char *)command->program);
    vector_each (option, &command->ini_options)
        vector_push(&argv, *option);
    vector_each (option, &command->other_options)
        vector_push(&argv, *option);
    for (char **word = command->rest; *word; word++)
        vector_push(&argv, *word);
    vector_push(&argv, NULL);
    return argv.items;
}

/* Runs a program without input, and collects all that it prints. Returns 0 or an errno value. */
static int read_output(char **argv, const char *folder, struct buffer *output)
{
    char *path = xasprintf("%s/answer", folder);
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, path, O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    posix_spawn_file_actions_adddup2(&streams, STDOUT_FILENO, STDERR_FILENO);
    pid_t pid;
    int code = posix_spawnp(&pid, argv[0], &streams, NULL, argv, environ);
    if (!code) {
        while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
            continue;
        code = file_read(path, MAX_TEXT_SIZE, output);
    }
    posix_spawn_file_actions_destroy(&streams);
    free(path);
    return code;
}

static struct error *ask(const struct php_command *command, const char *folder,
                         struct answer *answer)
{
    const char *words[] = {"-dxhprof.auto_share=0",
                           "-dxhprof.auto_token=",
                           "-ddisplay_errors=1",
                           "-ddisplay_startup_errors=1",
                           "-dlog_errors=0",
                           "-r",
                           question,
                           NULL};
    struct php_command asking = *command;
    asking.other_options.count = 0;
    asking.rest = (char **)words;
    char **argv = php_command_argv(&asking);
    int code = read_output(argv, folder, &answer->text);
    free(argv);
    if (code)
        return error_errno(code, "cannot run %s", command->program);

    struct str rest = {0};
    answer->warnings = buffer_str(&answer->text);
    str_cut(answer->warnings, STR(ANSWER_MARK), &answer->warnings, &rest);
    answer->version = str_next(&rest, '\n');
    answer->extension_dir = str_next(&rest, '\n');
    answer->xhprof = str_next(&rest, '\n');
    answer->ini_files = rest;
    return NULL;
}

static bool loads_xhprof(struct str setting)
{
    struct str name, value;
    return str_cut(setting, STR("="), &name, &value) &&
           str_equal(str_trim(name), STR("extension")) &&
           str_contains(str_basename(value), STR("xhprof")) &&
           !str_contains(value, STR("tideways"));
}

static struct error *copy_settings(struct str ini_file, FILE *out)
{
    struct buffer text = {0};
    char *path = str_dup(ini_file);
    int code = file_read(path, MAX_TEXT_SIZE, &text);
    struct error *error = code ? error_errno(code, "cannot read %s", path) : NULL;
    /* This ends any section that the file before left open. */
    fputs("[PHP]\n", out);
    for (struct str rest = buffer_str(&text); !error && rest.size > 0;) {
        struct str line = str_next(&rest, '\n');
        if (!loads_xhprof(line))
            fprintf(out, "%.*s\n", STR_ARG(line));
    }
    free(path);
    buffer_deinit(&text);
    return error;
}

static struct error *merge_ini_files(struct str ini_files, const char *path)
{
    struct output_file file;
    struct error *error = output_file_open(path, &file);
    if (error)
        return error;
    while (!error && ini_files.size > 0) {
        struct str name = str_next(&ini_files, '\n');
        name.size -= str_ends_with(name, STR(","));
        if (name.size > 0)
            error = copy_settings(name, file.stream);
    }
    if (!error)
        return output_file_commit(&file);
    output_file_discard(&file);
    return error;
}

/* PHP can't be told to skip one extension, so it is given a copy of its settings without the line
 * that loads the other xhprof. */
static struct error *unload_other_xhprof(struct php_command *command, struct str ini_files,
                                         const char *folder)
{
    size_t kept = 0;
    vector_each (option, &command->ini_options) {
        char letter = (*option)[1];
        if (letter == 'c' || (letter == 'd' && loads_xhprof(str_of(*option + 2))))
            free(*option);
        else
            command->ini_options.items[kept++] = *option;
    }
    command->ini_options.count = kept;
    char *option = xasprintf("-c%s/php.ini", folder);
    vector_push(&command->ini_options, option);
    vector_push(&command->ini_options, xstrdup("-n"));
    return merge_ini_files(ini_files, option + 2);
}

/* The last reason that PHP gave for not loading an extension. */
static struct str reason_in(struct str warnings)
{
    struct str before, reason = STR("it is another xhprof, or PHP has one built in");
    if (str_contains(warnings, STR("Unable to initialize")) ||
        str_contains(warnings, STR("undefined symbol")))
        return STR("it was built for another version or kind of PHP");
    if (str_cut(warnings, STR("Unable to load dynamic library"), &before, &warnings))
        reason = str_trim(str_next(&warnings, '\n'));
    return reason;
}

/* Leaves the command as it was, unless the extension loads. */
static struct error *try_extension(struct php_command *command, const char *path,
                                   const char *folder, struct str version)
{
    struct answer answer = {0};
    php_command_set(command, "extension", path);
    struct error *error = ask(command, folder, &answer);
    if (!error && !str_equal(answer.xhprof, STR("ours")))
        error = error_new("the extension %s does not fit %s, which is PHP %.*s: %.*s; build ext/ "
                          "with that PHP's phpize, and name the result with --extension",
                          path, command->program, STR_ARG(version),
                          STR_ARG(reason_in(answer.warnings)));
    if (error)
        free(command->ini_options.items[--command->ini_options.count]);
    buffer_deinit(&answer.text);
    return error;
}

/* Uses the first candidate file that loads. If none does, the error is about the first that
 * exists. */
static struct error *try_usual_places(struct php_command *command, const struct answer *php,
                                      const char *folder)
{
    char self[PATH_MAX] = "";
    if (realpath("/proc/self/exe", self))
        *strrchr(self, '/') = '\0';
    char *places[] = {
        xasprintf("%s/xhprof.so", self),
        xasprintf("%s/../lib/xhstack/xhprof.so", self),
        xasprintf("%.*s/xhprof.so", STR_ARG(php->extension_dir)),
    };
    struct error *first_error = NULL;
    bool loaded = false;
    for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
        char path[PATH_MAX];
        if (!loaded && realpath(places[i], path)) {
            struct error *error = try_extension(command, path, folder, php->version);
            loaded = !error;
            if (first_error)
                error_free(error);
            else
                first_error = error;
        }
        free(places[i]);
    }
    if (loaded) {
        error_free(first_error);
        return NULL;
    }
    return first_error ? first_error
                       : error_new("cannot find xhprof.so beside xhstack or in %.*s; install the "
                                   "extension, or name it with --extension",
                                   STR_ARG(php->extension_dir));
}

static struct error *load_into(struct php_command *command, const struct answer *php,
                               const char *extension, const char *folder)
{
    if (php->version.size == 0)
        return error_new("%s does not answer as PHP's command line does; check that `%s -v` works",
                         command->program, command->program);
    if (!extension && str_equal(php->xhprof, STR("ours")))
        return NULL;
    if (!str_equal(php->xhprof, STR("none"))) {
        struct error *error = unload_other_xhprof(command, php->ini_files, folder);
        if (error)
            return error;
    }
    if (!extension)
        return try_usual_places(command, php, folder);
    char path[PATH_MAX];
    if (!realpath(extension, path))
        return error_new("cannot use the extension %s: %s", extension, strerror(errno));
    return try_extension(command, path, folder, php->version);
}

struct error *php_command_load_extension(struct php_command *command, const char *extension,
                                         const char *folder)
{
    struct answer php = {0};
    struct error *error = ask(command, folder, &php);
    if (!error && (error = load_into(command, &php, extension, folder)))
        error->code = 0;
    buffer_deinit(&php.text);
    return error;
}
