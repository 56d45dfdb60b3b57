#include "symbols/debug_folders.h"

#include <errno.h>
#include <fts.h>
#include <unistd.h>

#include "base/buffer.h"

enum contents { HOLDS_NOTHING, HOLDS_SYMBOLS, HOLDS_LINES };

struct listed_file {
    struct str path, build_id;
    enum contents contents;
};

struct error *debug_folders_add(struct debug_folders *folders, const char *path)
{
    if (access(path, R_OK) != 0)
        return error_errno(errno, "cannot read debug files in %s", path);
    vector_push(&folders->paths, str_dup(str_of(path)));
    return NULL;
}

void debug_folders_deinit(struct debug_folders *folders)
{
    vector_each (path, &folders->paths)
        free(*path);
    vector_deinit(&folders->paths);
    vector_deinit(&folders->files);
    arena_deinit(&folders->arena);
}

static enum contents contents_of(const struct image *image)
{
    if (image_section_bytes(image, ".debug_info").size ||
        image_section_bytes(image, ".zdebug_info").size ||
        image_section_bytes(image, ".debug_str").size)
        return HOLDS_LINES;
    return image_section_bytes(image, ".symtab").size ? HOLDS_SYMBOLS : HOLDS_NOTHING;
}

static void list_file(struct debug_folders *folders, const char *path)
{
    struct image image;
    if (!image_from_path(0, path, &image))
        return;
    vector_push(&folders->files, (struct listed_file){arena_str(&folders->arena, str_of(path)),
                                                      arena_str(&folders->arena, image.build_id),
                                                      contents_of(&image)});
    image_deinit(&image);
}

/* Links to files are followed, but not links to folders, which may lead anywhere. */
static void list_files(struct debug_folders *folders)
{
    if (folders->listed)
        return;
    folders->listed = true;
    vector_each (path, &folders->paths) {
        FTS *walk =
            fts_open((char *[]){*path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
        if (!walk)
            continue;
        for (const FTSENT *entry; (entry = fts_read(walk));)
            if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
                list_file(folders, entry->fts_path);
        fts_close(walk);
    }
}

bool debug_folders_find(struct debug_folders *folders, struct str build_id, struct image *image)
{
    list_files(folders);
    struct listed_file best = {.contents = HOLDS_NOTHING};
    vector_each (file, &folders->files)
        if (build_id.size && str_equal(file->build_id, build_id) && file->contents > best.contents)
            best = *file;
    return best.contents != HOLDS_NOTHING && image_from_path(0, best.path.data, image);
}

static bool is_named_after(struct str path, struct str module_path, struct str hex_id)
{
    struct str name = str_basename(path);
    if (str_consume(&name, str_basename(module_path)))
        return name.size == 0 || name.data[0] == '.';
    /* In a .build-id folder, the first two digits are a folder of their own. */
    return hex_id.size > 2 && str_contains(path, str_drop(hex_id, 2));
}

const char *debug_folders_find_misfit(struct debug_folders *folders, struct str module_path,
                                      struct str build_id)
{
    list_files(folders);
    struct buffer hex_id = {0};
    for (size_t i = 0; i < build_id.size; i++)
        buffer_printf(&hex_id, "%02x", (uint8_t)build_id.data[i]);
    const char *found = NULL;
    vector_each (file, &folders->files)
        if (!found && (build_id.size == 0 || !str_equal(file->build_id, build_id)) &&
            is_named_after(file->path, module_path, buffer_str(&hex_id)))
            found = file->path.data;
    buffer_deinit(&hex_id);
    return found;
}
