#include "profile/lines.h"

static void number_lines(struct line_table *table)
{
    const struct profile *tree = table->tree;
    struct string_table files = {0};
    struct id_map places = {0}, ids = {0};
    for (uint32_t node = 0; node < tree->nodes.count; node++) {
        const struct profile_location *location = profile_node_location(tree, node);
        struct line line = {location->function, location->line,
                            location->line ? profile_line_file(tree, location)
                                           : tree->functions.items[location->function].file};
        uint32_t file = string_table_intern(&files, line.file);
        uint32_t place = id_map_intern(&places, id_pair(file, line.number), (uint32_t)places.count);
        uint32_t fresh = (uint32_t)table->lines.count;
        table->node_lines[node] = id_map_intern(&ids, id_pair(line.function, place), fresh);
        if (table->node_lines[node] == fresh)
            vector_push(&table->lines, line);
        table->any_known |= line.number != 0;
    }
    id_map_deinit(&ids);
    id_map_deinit(&places);
    string_table_deinit(&files);
}

void line_table_init(struct line_table *table, const struct profile *tree)
{
    *table = (struct line_table){
        .tree = tree,
        .node_lines = xcalloc(tree->nodes.count, sizeof *table->node_lines),
    };
    number_lines(table);
    table->sums = tree_sum_by(tree, table->node_lines, table->lines.count);
}

void line_table_deinit(struct line_table *table)
{
    vector_deinit(&table->lines);
    free(table->node_lines);
    key_sums_deinit(&table->sums);
}
