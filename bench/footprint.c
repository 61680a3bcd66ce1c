/* What a node and a running pod cost a replica, in memory and in CPU time, with objects of the size
 * that a managed cluster has. It runs against the API server in memory, so HTTP is not counted. */
#include "solo.h"

enum {
    NODES = 5000,
    PODS_PER_NODE = 20,
    GANG_SIZE = 8,
    NODE_LABELS = 40,
    POD_LABELS = 8,
    NODE_FIELDS = 220,
    POD_FIELDS = 130,
    UPDATES = 5000,
};

/* Returns what all objects of a kind share: labels, and managedFields to give them their bulk. */
static const struct json *common_part(struct arena *arena, int labels, int fields)
{
    struct buffer text = {0};

    buffer_add(&text, "{'metadata':{'labels':{");
    for (int i = 0; i < labels; i++)
        buffer_printf(&text, "%s'example.com/label-%d':'value-%d'", i ? "," : "", i, i);
    buffer_add(&text, "},'managedFields':[{'fieldsV1':{");
    for (int i = 0; i < fields; i++)
        buffer_printf(&text, "%s'f:managed-field-%d':{'.':{}}", i ? "," : "", i);
    buffer_add(&text, "}}]}}");
    return tree_of(arena, "%s", buffer_finish(&text, arena));
}

/* One pod on each node is a member of a gang, and has its GPUs. The others are not Muster's. */
static const struct json *add_pod(struct solo *solo, int node, int slot, const struct json *base)
{
    bool trains = slot == 0;
    int set = trains ? node / GANG_SIZE : slot;
    const struct json *pod = tree_of(
        solo->arena,
        "{'metadata':{'namespace':'team','name':'workload-%d-5d8f7c9b6d-%05d','labels':{'%s':"
        "'set-%d'},'annotations':{%s},'ownerReferences':[{'apiVersion':'apps/v1','kind':"
        "'ReplicaSet','name':'workload-%d-5d8f7c9b6d','uid':'%036d','controller':true}]},'spec':{"
        "'schedulerName':'%s','nodeName':'n%d','containers':[{'resources':{'limits':{'cpu':'1',"
        "'memory':'1Gi','nvidia.com/gpu':'%d'}}}]},'status':{'phase':'Running','startTime':'%s'}}",
        slot, node, trains ? "muster.dev/gang" : "app", set,
        trains ? "'muster.dev/min-members':'8'" : "", slot, set,
        trains ? "muster" : "default-scheduler", node, trains ? 8 : 0,
        world_timestamp(solo->world, 0));

    return server_put(solo->server, "pods", tree_merge(solo->arena, base, pod, false));
}

/* Returns the CPU time that the replica takes for one of many updates that change nothing. */
static double time_updates(struct solo *solo, const char *resource, const struct json **objects)
{
    double seconds = 0;

    for (int i = 0; i < UPDATES; i++) {
        server_put(solo->server, resource, objects[i % NODES]);
        seconds += solo_run(solo, 10);
    }
    return seconds / UPDATES;
}

static void print_row(struct solo *solo, const char *resource, const struct json **objects,
                      double bytes_each)
{
    printf("%-6s %11zu %11.0f %17.0f\n", resource, strlen(tree_print(solo->arena, objects[0])),
           bytes_each, time_updates(solo, resource, objects) * 1e6);
}

int main(void)
{
    struct solo *solo = solo_create();
    const struct json **objects = arena_alloc(solo->arena, NODES, sizeof(struct json *));
    const struct json *base = common_part(solo->arena, NODE_LABELS, NODE_FIELDS);

    printf("%d nodes and %d running pods, against the API server in memory.\n\n", NODES,
           NODES * PODS_PER_NODE);
    printf("%-6s %11s %11s %17s\n", "each", "JSON bytes", "heap bytes", "CPU us an update");
    for (int n = 0; n < NODES; n++)
        objects[n] = solo_add_node(solo, n, base);
    solo_start(solo);

    double with_nodes = solo_bytes(solo);

    print_row(solo, "nodes", objects, with_nodes / NODES);
    base = common_part(solo->arena, POD_LABELS, POD_FIELDS);
    for (int n = 0; n < NODES; n++) {
        for (int slot = 0; slot < PODS_PER_NODE; slot++)
            objects[n] = add_pod(solo, n, slot, base);
        world_run(solo->world, 10);
    }
    world_run(solo->world, MINUTE);
    print_row(solo, "pods", objects, (solo_bytes(solo) - with_nodes) / (NODES * PODS_PER_NODE));
    solo_destroy(solo);
    return EXIT_SUCCESS;
}
