#include "model/devices/links.h"

#include <string.h>

#include "model/gang.h"

const char *link_name(enum link_level link)
{
    return link == LINK_NVLINK ? "nvlink" : "pcie";
}

const char *link_domain_name(enum link_level link)
{
    return link == LINK_NVLINK ? "NVLink group" : "PCIe root";
}

int link_find(const char *level)
{
    for (int link = 0; level && link < LINK_COUNT; link++) {
        if (strcmp(level, link_name((enum link_level)link)) == 0)
            return link;
    }
    return NO_LINK;
}

struct nearness nearness_of(const struct gang_rules *rules, bool insists)
{
    int of_gang = link_find(rules->required);
    int of_pod = link_find(rules->segment_level);
    int preferred = insists ? link_find(rules->preferred) : NO_LINK;

    if (of_gang == NO_LINK && (of_pod == NO_LINK || of_pod == preferred))
        of_gang = preferred;
    if (of_gang != NO_LINK)
        return (struct nearness){.link = (enum link_level)of_gang, .most = 1};
    if (of_pod != NO_LINK)
        return (struct nearness){.link = (enum link_level)of_pod, .most = 1, .per_pod = true};
    return (struct nearness){0};
}

bool nearness_equal(const struct nearness *a, const struct nearness *b)
{
    return a->link == b->link && a->most == b->most && a->per_pod == b->per_pod &&
           a->options == b->options;
}
