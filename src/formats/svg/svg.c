/* A flame graph as a picture, with the root on top. It has no script, so it can be shown wherever
 * images can; a frame's tooltip has its full name and its exact value. */
#include "base/text.h"
#include "formats/io/interface.h"
#include "formats/svg/flame.h"
#include "profile/metric.h"
#include "profile/shape.h"

enum {
    WIDTH = 1200,
    MARGIN = 12,
    GRAPH_WIDTH = WIDTH - 2 * MARGIN,
    ROW_HEIGHT = 18,
    TEXT_MARGIN = 3,
    CAPTION_LETTERS = 170,
    FAMILY_COLOURS = 8,
};
static const double LETTER_WIDTH = 6.65, NARROWEST_FRAME = 0.1;

static const char BACKDROP[] =
    "<style>\n"
    "text { font: 11px ui-monospace, Menlo, Consolas, monospace; fill: #241a10 }\n"
    "g text { pointer-events: none }\n"
    "g:hover rect { stroke: #241a10 }\n"
    ".heading { font: 600 16px system-ui, sans-serif }\n"
    ".caption { font: 12px system-ui, sans-serif; fill: #5a564e }\n"
    "</style>\n"
    "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n";

struct picture {
    FILE *stream;
    const struct profile *tree;
    struct metric metric;
    struct flame flame;
    struct buffer text; /* what `put_text` was given, made printable */
    size_t top;         /* where the next thing is drawn */
};

static void put_character(FILE *stream, uint32_t code_point, struct str bytes)
{
    switch (code_point) {
    case '&':
        fputs("&amp;", stream);
        break;
    case '<':
        fputs("&lt;", stream);
        break;
    case '>':
        fputs("&gt;", stream);
        break;
    case 0xfffe: /* valid UTF-8, but not XML */
    case 0xffff:
        fprintf(stream, "\\u%x", code_point);
        break;
    default:
        fwrite(bytes.data, 1, bytes.size, stream);
    }
}

/* Writes any bytes as XML text, cut short if they need more than `room` letters. */
static void put_text(struct picture *picture, struct str bytes, size_t room)
{
    picture->text.size = 0;
    text_append_printable(&picture->text, bytes);
    for (struct str rest = buffer_str(&picture->text); rest.size; room--) {
        uint32_t code_point;
        size_t size = utf8_decode(rest, &code_point);
        if (room == 1 && size < rest.size) {
            fputs("…", picture->stream);
            return;
        }
        put_character(picture->stream, code_point, str_take(rest, size));
        rest = str_drop(rest, size);
    }
}

/* "1,234 samples", "1,234 us". */
static void put_value(struct picture *picture, int64_t value)
{
    static const struct str units[] = {
        [UNIT_MICROSECONDS] = STR_INIT("us"),
        [UNIT_NANOSECONDS] = STR_INIT("ns"),
        [UNIT_BYTES] = STR_INIT("bytes"),
    };
    struct metric metric = picture->metric;
    fprintf(picture->stream, "%s ", grouped(value).text);
    put_text(picture, metric.unit == UNIT_COUNT ? metric.name : units[metric.unit], SIZE_MAX);
}

/* A PHP name without its namespace. */
static struct str short_name(struct str name)
{
    struct str scope, rest;
    while (str_cut(name, STR("\\"), &scope, &rest) && rest.size && !str_contains(scope, STR(":")))
        name = rest;
    return name;
}

/* The methods of a class share a colour. */
static const char *colour_of(struct str name, int64_t value)
{
    static const char *const colours[FAMILY_COLOURS] = {
        "#f9c784", "#f7b183", "#f6d98b", "#f3a287", "#eec9a2", "#fbbd6e", "#f4b8a2", "#fbe0a8",
    };
    struct str family = str_next(&name, ':');
    return value < 0 ? "#9fd3d0" : colours[hash_bytes(family.data, family.size) % FAMILY_COLOURS];
}

static void draw_frame(struct picture *picture, const struct flame_frame *frame, struct str name,
                       const char *colour)
{
    FILE *stream = picture->stream;
    double x = MARGIN + frame->start * GRAPH_WIDTH, width = frame->width * GRAPH_WIDTH;
    size_t y = picture->top + (size_t)frame->depth * ROW_HEIGHT;

    fputs("<g><title>", stream);
    put_text(picture, name, SIZE_MAX);
    fputs(" (", stream);
    put_value(picture, frame->value);
    if (picture->flame.total && !metric_is_net_memory(&picture->metric))
        fprintf(stream, ", %.2f%%", 100 * (double)frame->value / (double)picture->flame.total);
    fprintf(stream, ")</title><rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\" rx=\"2\" ", x,
            y, width > 2 ? width - 0.7 : width, ROW_HEIGHT - 1);
    fprintf(stream, "fill=\"%s\"/>", colour);

    double room = (width - 2 * TEXT_MARGIN) / LETTER_WIDTH;
    if (room >= 3) {
        fprintf(stream, "<text x=\"%.2f\" y=\"%zu\">", x + TEXT_MARGIN, y + 12);
        put_text(picture, (double)name.size > room ? short_name(name) : name, (size_t)room);
        fputs("</text>", stream);
    }
    fputs("</g>\n", stream);
}

static bool is_visible(const struct flame_frame *frame)
{
    return frame->width * GRAPH_WIDTH >= NARROWEST_FRAME;
}

static void draw_frames(struct picture *picture)
{
    const struct profile *tree = picture->tree;
    struct flame_frame all = {.value = picture->flame.total, .width = 1};
    draw_frame(picture, &all, STR("all"), "#e6e4de");
    picture->top += ROW_HEIGHT;
    for (size_t node = 0; node < tree->nodes.count; node++) {
        const struct flame_frame *frame = &picture->flame.frames[node];
        struct str name = profile_name(tree, tree->nodes.items[node].function);
        if (is_visible(frame))
            draw_frame(picture, frame, name, colour_of(name, frame->value));
    }
}

static void draw_line(struct picture *picture, const char *style, struct str text)
{
    picture->top += ROW_HEIGHT;
    fprintf(picture->stream, "<text class=\"%s\" x=\"%d\" y=\"%zu\">", style, MARGIN, picture->top);
    put_text(picture, text, CAPTION_LETTERS);
    fputs("</text>\n", picture->stream);
}

/* The lines under the title, each ending in a newline. */
static void write_captions(const struct picture *picture, struct buffer *captions)
{
    const struct profile *tree = picture->tree;
    buffer_append(captions, STR("Width: "));
    text_append_printable(captions, picture->metric.name);
    if (tree->runs > 1)
        buffer_printf(captions, ", summed over %s runs", grouped((int64_t)tree->runs).text);
    buffer_append(captions, STR(". Each function lies above those it calls.\n"));
    if (tree->estimated)
        buffer_append(captions,
                      STR("Stacks are estimated: the trace has only caller-callee pairs.\n"));
    if (picture->flame.has_negatives)
        buffer_append(captions, STR("Negative values take up width too, and are green-blue.\n"));
    vector_each (note, &tree->notes) {
        text_append_printable(captions, *note);
        buffer_append_byte(captions, '\n');
    }
}

static size_t height_of(const struct picture *picture, struct str captions)
{
    size_t frame_rows = 0, other_rows = 2; /* the title, and "all" */
    for (size_t node = 0; node < picture->tree->nodes.count; node++) {
        const struct flame_frame *frame = &picture->flame.frames[node];
        if (is_visible(frame) && frame->depth >= frame_rows)
            frame_rows = frame->depth + 1;
    }
    for (; captions.size; str_next(&captions, '\n'))
        other_rows++;
    return (frame_rows + other_rows) * ROW_HEIGHT + 3 * MARGIN;
}

static void draw(struct picture *picture, struct str title)
{
    struct buffer captions = {0};
    write_captions(picture, &captions);
    size_t height = height_of(picture, buffer_str(&captions));
    fprintf(picture->stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
            "viewBox=\"0 0 %d %zu\">\n",
            WIDTH, height, WIDTH, height);
    /* Give the picture a title of its own. Otherwise Chromium searches the whole file for one each
     * time that it meets a frame's title. */
    fputs("<title>", picture->stream);
    put_text(picture, title, CAPTION_LETTERS);
    fprintf(picture->stream, "</title>\n%s", BACKDROP);

    picture->top = MARGIN;
    draw_line(picture, "heading", title);
    for (struct str rest = buffer_str(&captions); rest.size;)
        draw_line(picture, "caption", str_next(&rest, '\n'));
    picture->top += MARGIN;
    draw_frames(picture);
    fputs("</svg>\n", picture->stream);
    buffer_deinit(&captions);
}

static struct error *write_svg(const struct profile *profile, const struct write_options *options,
                               FILE *stream)
{
    struct profile tree;
    struct picture picture = {.stream = stream, .tree = &tree};
    size_t metric;
    struct error *error = profile_to_reduced_tree(profile, GRAIN_TITLES, &tree);
    if (!error)
        error = profile_pick_metric(&tree, options->metric, &metric);
    if (!error)
        error = flame_init(&picture.flame, &tree, metric);
    if (!error) {
        picture.metric = tree.metrics[metric];
        draw(&picture, options->title.size ? options->title : STR("Flame graph"));
    }
    flame_deinit(&picture.flame);
    buffer_deinit(&picture.text);
    profile_deinit(&tree);
    return error;
}

const struct format svg_format = {
    .name = "svg",
    .suffixes = (const char *const[]){".svg", NULL},
    .write = write_svg,
};
