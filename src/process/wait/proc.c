/* The small reads of /proc that finding a wait is made of. */
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "process/wait/parts.h"

enum { LARGEST_TABLE = 256 << 20 };

struct proc_path proc_path(const struct waiting_thread *thread, const char *format, ...)
{
    struct proc_path path;
    int size = snprintf(path.text, sizeof path.text, "/proc/%d/task/%d/", thread->pid, thread->tid);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text + size, sizeof path.text - (size_t)size, format, arguments);
    va_end(arguments);
    return path;
}

struct str wait_read_proc(struct wait_reader *reader, const char *path)
{
    return file_read(path, LARGEST_TABLE, &reader->text) ? STR("") : buffer_str(&reader->text);
}

struct str wait_read_link(struct arena *arena, const char *path)
{
    char target[PATH_MAX];
    ssize_t size = readlink(path, target, sizeof target);
    return size > 0 ? arena_str(arena, (struct str){target, (size_t)size}) : STR("");
}

uint64_t proc_number(struct str text)
{
    uint64_t number;
    return str_to_u64(text, 10, &number) ? number : 0;
}

uint64_t proc_namespace(const struct waiting_thread *thread, const char *kind)
{
    struct stat status;
    return stat(proc_path(thread, "ns/%s", kind).text, &status) == 0 ? status.st_ino : 0;
}
