/* The input is read as a topology.conf. Whatever is accepted must be fit for the API server. */
#include <assert.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "links/hostlist.h"
#include "links/patch.h"
#include "links/slurm.h"
#include "links/slurm_conf.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct patch patch = {.arena = arena_create()};
    struct error err = {{0}};
    int rc = slurm_import(&patch, (const char *)data, size, &err);

    (void)slurm_conf_recognize((const char *)data, size);
    assert(rc == 0 ? patch.nodes.count > 0 : err.message[0] != '\0');
    assert(patch.nodes.count <= HOSTLIST_NAMES_MAX);
    for (size_t i = 0; rc == 0 && i < patch.nodes.count; i++) {
        const struct node_patch *node = patch.nodes.items[i];

        assert(patch_check_node(node->name, &err) == 0 && node->tiers[0]);
        for (int tier = 0; tier < PATCH_TIERS_MAX; tier++)
            assert(!node->tiers[tier] || patch_check_label(node->tiers[tier], &err) == 0);
    }
    patch_free(&patch);
    arena_destroy(patch.arena);
    return 0;
}
