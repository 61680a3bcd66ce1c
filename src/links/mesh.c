#include "links/mesh.h"

#include <assert.h>
#include <stddef.h>

#include "base/json_writer.h"

int mesh_add(struct mesh *mesh, const char *name)
{
    assert(mesh->count < MESH_GPUS_MAX);
    mesh->names[mesh->count] = name;
    mesh->first[mesh->count] = mesh->count;
    return mesh->count++;
}

void mesh_link(struct mesh *mesh, int a, int b)
{
    int earlier = mesh->first[a] < mesh->first[b] ? mesh->first[a] : mesh->first[b];
    int later = mesh->first[a] < mesh->first[b] ? mesh->first[b] : mesh->first[a];

    for (int gpu = later; gpu < mesh->count; gpu++) {
        if (mesh->first[gpu] == later)
            mesh->first[gpu] = earlier;
    }
}

bool mesh_joins(const struct mesh *mesh, int a, int b)
{
    return mesh->first[a] == mesh->first[b];
}

void mesh_write(struct buffer *out, const struct mesh *mesh)
{
    struct json_writer json = {.out = out};

    json_open_array(&json, NULL);
    for (int first = 0; first < mesh->count; first++) {
        if (mesh->first[first] != first)
            continue;
        json_open_array(&json, NULL);
        for (int gpu = first; gpu < mesh->count; gpu++) {
            if (mesh->first[gpu] == first)
                json_write_string(&json, NULL, mesh->names[gpu]);
        }
        json_close_array(&json);
    }
    json_close_array(&json);
}
