/* The cluster's windows, and their marks on nodes. */
#include <stdlib.h>

#include "base/alloc.h"
#include "model/cluster.h"

void cluster_put_window(struct cluster *cluster, const char *name, const struct window_facts *facts)
{
    struct window *window = map_get(&cluster->windows, name);

    if (!window || !window_facts_equal(&window->facts, facts))
        cluster->window_revision++;
    if (!window) {
        window = xcalloc(1, sizeof(*window));
        window->name = xstrdup(name);
        map_put(&cluster->windows, name, window);
    }
    window->facts = *facts;
}

void cluster_book_node(struct cluster *cluster, struct window *window, struct node *node)
{
    node->references++;
    node->windows |= window->bit;
    list_add(&window->nodes, node);
    cluster_announce_node(cluster, node);
}

void cluster_vacate_window(struct cluster *cluster, struct window *window)
{
    for (struct node *node; (node = list_pop(&window->nodes));) {
        node->windows &= ~window->bit;
        cluster_announce_node(cluster, node);
        cluster_drop_node(cluster, node);
    }
    list_free(&window->nodes);
    free(window->unmet);
    window->unmet = NULL;
    window->bit = 0;
}

void cluster_remove_window(struct cluster *cluster, const char *name)
{
    struct window *window = map_remove(&cluster->windows, name);

    if (!window)
        return;
    cluster_vacate_window(cluster, window);
    cluster->window_revision++;
    free(window->name);
    free(window);
}
