#include "engine/devices/price.h"

#include "base/number.h"

static const struct {
    enum price_term of_gang;
    enum price_term of_pod;
    enum price_term spare;
} terms_of[LINK_COUNT] = {
    [LINK_NVLINK] = {PRICE_GROUPS, PRICE_POD_GROUPS, PRICE_GROUP_SPARE},
    [LINK_PCIE] = {PRICE_ROOTS, PRICE_POD_ROOTS, PRICE_ROOT_SPARE},
};

static int spare_around(const struct draw *draw, int link, int device)
{
    const struct device_set *mates = draw->inventory->shelved[device].mates[link];

    return mates ? sets_overlap(mates, &draw->free) : 1;
}

static struct device_price price_of_other(const struct draw *draw, int task, int device)
{
    const struct device_set *mates = draw->inventory->shelved[device].mates[LINK_PCIE];
    struct device_price price = {0};

    if (draw->of_task[task].domains[LINK_PCIE] == 0)
        return price;
    price.terms[PRICE_ASTRAY] = draw_opens(draw, &draw->of_task[task], LINK_PCIE, device);
    price.terms[PRICE_CROWDED] = mates ? sets_overlap(mates, &draw->others[task]) : 0;
    return price;
}

struct device_price price_of_device(const struct draw *draw, int task, int device)
{
    const struct reach *of_gang = &draw->of_gang[draw->leads[task]];
    struct device_price price = {0};

    if (!set_has(&draw->inventory->accelerators, device))
        return price_of_other(draw, task, device);
    for (int link = 0; link < LINK_COUNT; link++) {
        price.terms[terms_of[link].of_pod] = draw_opens(draw, &draw->of_task[task], link, device);
        if (price.terms[terms_of[link].of_pod] && draw_opens(draw, of_gang, link, device)) {
            price.terms[terms_of[link].of_gang] = 1;
            price.terms[terms_of[link].spare] = spare_around(draw, link, device);
        }
    }
    return price;
}

struct device_price price_ahead(const struct draw *draw, int task, int device, int left,
                                int gang_left)
{
    struct device_price price = price_of_device(draw, task, device);

    for (int link = 0; link < LINK_COUNT; link++) {
        const struct device_set *mates = draw->inventory->shelved[device].mates[link];

        if (!price.terms[terms_of[link].of_pod])
            continue;

        int spare = spare_around(draw, link, device);

        if (mates)
            spare -= sets_overlap(mates, &draw->of_gang[draw->leads[task]].devices);
        price.terms[terms_of[link].of_pod] += (int)max64(0, left - spare);
        price.terms[terms_of[link].of_gang] *= 1 + (int)max64(0, gang_left - spare);
    }
    return price;
}

struct device_price price_add(struct device_price a, const struct device_price *b)
{
    for (int i = 0; i < PRICE_TERMS; i++)
        a.terms[i] += b->terms[i];
    return a;
}

bool price_is_lower(const struct device_price *a, const struct device_price *b, int terms)
{
    for (int i = 0; i < terms; i++) {
        if (a->terms[i] != b->terms[i])
            return a->terms[i] < b->terms[i];
    }
    return false;
}
