#include "support/unit.h"

#include "model/cluster.h"

static void test_finds_a_gang_until_it_is_removed(void **state)
{
    struct cluster *cluster = cluster_create();
    struct gang_facts facts = {.key = "uid-1", .namespace = "ns", .name = "a", .minimum = 1};
    struct gang *gang = cluster_add_gang(cluster, &facts);

    (void)state;
    assert_ptr_equal(cluster_find_gang(cluster, "uid-1"), gang);
    assert_null(cluster_find_gang(cluster, "uid-2"));
    cluster_remove_gang(cluster, gang);
    assert_null(cluster_find_gang(cluster, "uid-1"));
    cluster_destroy(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_finds_a_gang_until_it_is_removed)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
