#include "php/heap/graph.h"
#include "unit.h"

enum { VERTICES = 24, GRAPHS = 300 };

static void reach_without(const struct graph *graph, uint32_t removed, bool *reached)
{
    uint32_t stack[VERTICES] = {0};
    size_t count = removed != 0;
    memset(reached, 0, VERTICES * sizeof *reached);
    reached[0] = count;
    while (count) {
        uint32_t from = stack[--count];
        graph_each_arc(arc, graph, from)
        {
            uint32_t to = graph->arcs.items[arc].to;
            if (to != removed && !reached[to]) {
                reached[to] = true;
                stack[count++] = to;
            }
        }
    }
}

static bool dominates(const uint32_t *dominators, uint32_t above, uint32_t vertex)
{
    while (vertex && vertex != above)
        vertex = dominators[vertex];
    return vertex == above;
}

static void a_vertex_dominates_just_what_is_lost_without_it(void **state)
{
    (void)state;
    unsigned seed = 1;
    for (int round = 0; round < GRAPHS; round++) {
        struct graph graph = {0};
        graph_add_vertex(&graph, 0, 0);
        for (uint32_t vertex = 1; vertex < VERTICES; vertex++)
            graph_add_arc(&graph, (uint32_t)rand_r(&seed) % vertex, graph_add_vertex(&graph, 0, 0),
                          (struct step){0});
        for (int i = 0; i < round % 30; i++)
            graph_add_arc(&graph, (uint32_t)rand_r(&seed) % VERTICES,
                          (uint32_t)rand_r(&seed) % VERTICES, (struct step){0});
        uint32_t *dominators = graph_find_dominators(&graph);
        for (uint32_t removed = 0; removed < VERTICES; removed++) {
            bool reached[VERTICES];
            reach_without(&graph, removed, reached);
            for (uint32_t vertex = 0; vertex < VERTICES; vertex++)
                assert_int_equal(dominates(dominators, removed, vertex), !reached[vertex]);
        }
        free(dominators);
        graph_deinit(&graph);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_vertex_dominates_just_what_is_lost_without_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
