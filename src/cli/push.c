/* xhstack push: sends files to a profiling server. */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/push_options.h"
#include "formats/format.h"
#include "formats/io/directory.h"
#include "push/sender.h"
#include "push/taken_times.h"

enum { OPTION_DELETE = LONG_ONLY, OPTION_RETRIES, OPTION_KEEP_TIME };
enum { DEFAULT_RETRIES = 5 };

struct pusher {
    struct push_options options;
    bool deletes;
    struct sender sender;
    size_t sent, unsent;
    bool failed;
};

/* A file is packed whole before any of it is sent, so that a damaged one sends nothing. */
struct packed_file {
    const struct push_options *options;
    const char *path;
    struct stat status; /* from before it was read; zeroes for standard input */
    struct profile_sink sink;
    struct warnings warnings;
    bool incomplete; /* the reader skipped some of it */
    parcel_list parcels;
};

static struct error *pack_profile(struct profile_sink *sink, struct profile *profile)
{
    struct packed_file *file = container_of(sink, struct packed_file, sink);
    const struct timespec *written = &file->status.st_mtim;
    if (!profile->start_ns && S_ISREG(file->status.st_mode))
        profile->start_ns = written->tv_sec * NS_PER_SECOND + written->tv_nsec;
    profile_set_fact(profile, FACT_FILE, str_basename(str_of(file->path)));
    return file->options->server.protocol->pack(profile, &file->options->packing, &file->parcels);
}

static void note_incomplete(struct warnings *warnings, const char *message)
{
    container_of(warnings, struct packed_file, warnings)->incomplete = true;
    cli_say("%s", message);
}

static bool is_unchanged(const struct packed_file *file)
{
    struct stat now;
    return stat(file->path, &now) == 0 && now.st_ino == file->status.st_ino &&
           now.st_size == file->status.st_size &&
           memcmp(&now.st_mtim, &file->status.st_mtim, sizeof now.st_mtim) == 0;
}

static struct error *delete_file(const struct packed_file *file)
{
    if (file->incomplete)
        return error_new("%s: sent, but not deleted, as some of it couldn't be read", file->path);
    if (!is_unchanged(file))
        return error_new("%s: sent, but not deleted, as it changed meanwhile", file->path);
    if (unlink(file->path) != 0)
        return error_errno(errno, "%s: sent, but cannot be deleted", file->path);
    char *meta = xasprintf("%s" META_SUFFIX, file->path);
    bool gone = unlink(meta) == 0 || errno == ENOENT || errno == ENAMETOOLONG;
    struct error *error = gone ? NULL : error_errno(errno, "cannot delete %s", meta);
    free(meta);
    return error;
}

static void report(struct pusher *pusher, struct error *error)
{
    pusher->failed |= cli_result(error) != EXIT_DONE;
}

static void push_file(struct pusher *pusher, const char *path, bool in_folder)
{
    if (pusher->sender.gave_up) {
        pusher->unsent++;
        return;
    }
    struct packed_file file = {.options = &pusher->options,
                               .path = path,
                               .sink = {.take = pack_profile, .warnings = &file.warnings},
                               .warnings = {note_incomplete}};
    file.sink.refuses_imports = in_folder;
    bool is_regular =
        strcmp(path, "-") != 0 && stat(path, &file.status) == 0 && S_ISREG(file.status.st_mode);
    struct error *error = format_read_path(path, &file.sink);
    if (!error)
        error = error_context(sender_deliver(&pusher->sender, &file.parcels), "%s", path);
    parcel_list_deinit(&file.parcels);

    if (error && in_folder && error->code == FORMAT_FOREIGN) {
        cli_say("skipped %s", error->message);
        error_free(error);
    } else if (error) {
        pusher->unsent++;
        report(pusher, error);
    } else {
        pusher->sent++;
        if (pusher->deletes && is_regular)
            report(pusher, delete_file(&file));
    }
}

/* Two instances that empty one folder at once would each send the same files, and cron starts a
 * second when the server is slow. If the folder can't be locked at all, we go on without a lock. */
static void push_folder(struct pusher *pusher, const char *path, int fd)
{
    path_list files = {0};
    if (pusher->deletes && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        report(pusher, error_new("%s: another process has locked it, and may be sending its files; "
                                 "try again later",
                                 path));
    else
        report(pusher, directory_list_profiles(path, &files));
    bool empties = pusher->deletes && files.count;
    if (empties)
        taken_times_load(&pusher->options.taken_times, fd);
    vector_each (file, &files)
        push_file(pusher, *file, true);
    if (empties)
        taken_times_save(&pusher->options.taken_times, fd);
    path_list_deinit(&files);
}

static void push_path(struct pusher *pusher, const char *path)
{
    int folder = strcmp(path, "-") == 0 ? -1 : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        push_file(pusher, path, false);
        return;
    }
    push_folder(pusher, path, folder);
    close(folder);
}

static void read_options(struct pusher *pusher, struct options *options)
{
    for (int key; (key = options_next(options));) {
        if (key == OPTION_DELETE)
            pusher->deletes = true;
        else if (key == OPTION_RETRIES)
            pusher->sender.retries = (unsigned)option_integer(options, 0, 1000000);
        else if (key == OPTION_KEEP_TIME)
            pusher->options.packing.keep_time = true;
        else
            push_options_read(&pusher->options, options);
    }
    if (!pusher->options.server.protocol)
        options_fail(options, "no server given; add --pyroscope URL or --xhgui URL");
    if (!options->operand_count)
        options_fail(options, "no file or folder given");
    push_options_check(&pusher->options, options);
}

static void say_result(const struct pusher *pusher)
{
    const char *name = server_name(pusher->sender.server);
    if (pusher->unsent)
        cli_say("sent %zu of %zu file%s to %s%s", pusher->sent, pusher->sent + pusher->unsent,
                plural(pusher->sent + pusher->unsent), name,
                pusher->deletes ? "; what wasn't sent is kept" : "");
    else if (pusher->sent)
        cli_say("sent %zu file%s to %s", pusher->sent, plural(pusher->sent), name);
    else if (!pusher->failed)
        cli_say("there is nothing to send");
}

static bool is_interrupted(struct cancellation *cancellation)
{
    (void)cancellation;
    return cli_interrupted();
}

static int run(int argc, char **argv)
{
    struct options options = {.command = &push_command, .argc = argc, .argv = argv};
    struct cancellation cancellation = {is_interrupted};
    struct pusher pusher = {.sender = {.retries = DEFAULT_RETRIES, .cancellation = &cancellation}};
    push_options_init(&pusher.options);
    read_options(&pusher, &options);

    report(&pusher, server_open(&pusher.options.server, &pusher.sender.server));
    if (!pusher.failed) {
        /* Otherwise a signal could end us after the server accepts a file but before we delete
         * it. */
        if (pusher.deletes)
            cli_catch_interrupts();
        for (char **path = options.operands; *path; path++)
            push_path(&pusher, *path);
        say_result(&pusher);
    }
    server_close(pusher.sender.server);
    push_options_deinit(&pusher.options);
    return pusher.failed || pusher.unsent ? EXIT_FAILED : EXIT_DONE;
}

static const struct cli_option option_table[] = {
    {OPTION_PYROSCOPE, "pyroscope", "URL", "send to this Grafana Pyroscope"},
    {OPTION_XHGUI, "xhgui", "URL", "send to this XHGui"},
    {OPTION_DELETE, "delete", NULL, "delete each file once the server accepts all of it"},
    PUSH_OPTIONS,
    {OPTION_RETRIES, "retries", "N", "how often to try a failed request again (5)"},
    {OPTION_KEEP_TIME, "keep-time", NULL, "send Pyroscope a profile's own time, however old"},
    {0},
};

const struct command push_command = {
    .name = "push",
    .summary = "send profiles to Pyroscope or XHGui",
    .usage = "FILE... (--pyroscope URL | --xhgui URL) [options]",
    .description =
        "Sends files, or the profiles in a folder, to a profiling server. Credentials\n"
        "come from the environment, or from a file of NAME=VALUE lines: XHSTACK_PUSH_USER\n"
        "and XHSTACK_PUSH_PASSWORD for Basic authentication, XHSTACK_PUSH_TOKEN for\n"
        "XHGui's token or a bearer token, and XHSTACK_PUSH_TENANT for Pyroscope's tenant.",
    .options = option_table,
    .examples = "xhstack push profile.pb.gz --pyroscope http://localhost:4040 --service shop\n"
                "# Empty the extension's output folder into XHGui.\n"
                "xhstack push /var/spool/xhprof --delete --xhgui https://xhgui.example.com",
    .run = run,
};
