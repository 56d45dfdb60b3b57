#include "run/extension.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

enum { MAX_TEXT_SIZE = 16 << 20 };

#define ANSWER_MARK "\n-- xhstack --\n"

/* The scan path ends in a colon, so that a folder can be added to it. An empty part of it stands
 * for the folder that PHP was built with. */
static const char question[] =
    "$scanned = getenv('PHP_INI_SCAN_DIR');"
    "$jit = ini_get('opcache.enable_cli') && (int) ini_get('opcache.jit_buffer_size') &&"
    "!preg_match('/^(|0|off|no|false|disable)$/i', ini_get('opcache.jit'));"
    "echo '" ANSWER_MARK "', PHP_VERSION, PHP_EOL, ini_get('extension_dir'), PHP_EOL,"
    "extension_loaded('xhprof') ? (function_exists('xhprof_pprof') ? 'ours' : 'other') : 'none',"
    "PHP_EOL, $scanned === '' ? '' : \"$scanned:\", PHP_EOL,"
    "$jit, PHP_EOL, php_ini_loaded_file(), PHP_EOL, php_ini_scanned_files();";

/* What PHP says about its settings. The other members point into `text`. */
struct answer {
    struct buffer text;
    struct str warnings, version, extension_dir, xhprof, scan_path, jit, ini_files;
};

/* Runs a program without input, and collects all that it prints. Returns 0 or an errno value. */
static int read_output(char **argv, struct buffer *output)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&streams, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t pid;
    int code = posix_spawnp(&pid, argv[0], &streams, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&streams);
    close(ends[1]);
    while (!code && output->size < MAX_TEXT_SIZE) {
        ssize_t size = read(ends[0], buffer_reserve(output, PIPE_BUF), PIPE_BUF);
        if (size > 0)
            output->size += (size_t)size;
        else if (size == 0 || errno != EINTR)
            break;
    }
    close(ends[0]);
    while (!code && waitpid(pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    return code;
}

static struct error *ask(const struct php_command *command, struct answer *answer)
{
    char *words[] = {"-dxhprof.auto_share=0", "-dxhprof.auto_token=",
                     "-ddisplay_errors=1",    "-ddisplay_startup_errors=1",
                     "-dlog_errors=0",        "-r",
                     (char *)question};
    struct php_command asking = *command;
    asking.other_options.count = 0;
    asking.rest = (word_list){words, ARRAY_SIZE(words), 0};
    char **argv = php_command_argv(&asking);
    int code = read_output(argv, &answer->text);
    free(argv);
    if (code)
        return error_errno(code, "cannot run %s", command->program);

    struct str rest = {0};
    answer->warnings = buffer_str(&answer->text);
    str_cut(answer->warnings, STR(ANSWER_MARK), &answer->warnings, &rest);
    answer->version = str_next(&rest, '\n');
    answer->extension_dir = str_next(&rest, '\n');
    answer->xhprof = str_next(&rest, '\n');
    answer->scan_path = str_next(&rest, '\n');
    answer->jit = str_next(&rest, '\n');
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
                                         const char *copy)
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
    char *option = xasprintf("-c%s", copy);
    vector_push(&command->ini_options, option);
    vector_push(&command->ini_options, xstrdup("-n"));
    return merge_ini_files(ini_files, copy);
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
                                   struct str version)
{
    struct answer answer = {0};
    php_command_set(command, "extension", path);
    struct error *error = ask(command, &answer);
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
static struct error *try_usual_places(struct php_command *command, const struct answer *php)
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
            struct error *error = try_extension(command, path, php->version);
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

/* `copy` is where a copy of the ini files goes, if one is needed. */
static struct error *load_into(struct php_command *command, const struct answer *php,
                               const char *extension, const char *copy)
{
    struct str output = str_trim(php->warnings), said = str_next(&output, '\n');
    if (php->version.size == 0)
        return error_new("%s does not answer as PHP's command line does%s%.*s; check that `%s -v` "
                         "works",
                         command->program, said.size ? ", but says: " : "", STR_ARG(said),
                         command->program);
    if (!extension && str_equal(php->xhprof, STR("ours")))
        return NULL;
    if (!str_equal(php->xhprof, STR("none"))) {
        struct error *error = unload_other_xhprof(command, php->ini_files, copy);
        if (error)
            return error;
    }
    if (!extension)
        return try_usual_places(command, php);
    char path[PATH_MAX];
    if (!realpath(extension, path))
        return error_new("cannot use the extension %s: %s", extension, strerror(errno));
    return try_extension(command, path, php->version);
}

static struct error *ask_and_load(struct php_command *command, const char *extension,
                                  const char *copy, struct answer *php)
{
    struct error *error = ask(command, php);
    command->has_jit = php->jit.size > 0;
    if (!error && (error = load_into(command, php, extension, copy)))
        error->code = 0;
    return error;
}

struct error *extension_load(struct php_command *command, const char *extension, const char *folder)
{
    struct answer php = {0};
    char *copy = xasprintf("%s/php.ini", folder);
    struct error *error = ask_and_load(command, extension, copy, &php);
    free(copy);
    buffer_deinit(&php.text);
    return error;
}

static struct error *write_ini_file(const word_list *options, const char *folder)
{
    if (mkdir(folder, 0700) != 0)
        return error_new("cannot make the folder %s: %s", folder, strerror(errno));
    char *path = xasprintf("%s/xhstack.ini", folder);
    struct output_file file;
    struct error *error = output_file_open(path, &file);
    free(path);
    if (!error) {
        vector_each (option, options)
            if ((*option)[1] == 'd')
                fprintf(file.stream, "%s\n", *option + 2);
        error = output_file_commit(&file);
    }
    if (error)
        error->code = 0;
    return error;
}

struct error *extension_hand_down(struct php_command *command, struct php_command *child,
                                  const char *extension, const char *folder)
{
    struct answer php = {0};
    char *copy = xasprintf("%s/children.ini", folder), *scanned = xasprintf("%s/conf.d", folder);
    struct error *error = ask_and_load(child, extension, copy, &php);
    if (!error)
        error = write_ini_file(&child->ini_options, scanned);
    if (!error) {
        /* The copy holds all the settings, so then nothing else may be scanned. */
        bool is_copied = access(copy, F_OK) == 0;
        char *path = xasprintf("%.*s%s", STR_ARG(is_copied ? STR("") : php.scan_path), scanned);
        php_command_export(command, "PHP_INI_SCAN_DIR", path);
        if (is_copied)
            php_command_export(command, "PHPRC", copy);
        free(path);
    }
    free(scanned);
    free(copy);
    buffer_deinit(&php.text);
    return error;
}
