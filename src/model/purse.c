#include "model/purse.h"

#include "base/number.h"

#define PRICE_MAX (INT64_C(1) << 50)

int64_t purse_price(const struct purse *purse, const struct shape *shape)
{
    return min64(shape_most(shape, purse->resource), PRICE_MAX);
}

int64_t purse_passes_on(const struct purse *purse, int64_t load, int64_t amount)
{
    return max64(add_saturating(load, amount), purse->guarantee) - max64(load, purse->guarantee);
}

static void use(struct purse *purse, int64_t amount)
{
    for (int64_t rise = amount; purse && amount; purse = purse->parent) {
        int64_t before = purse->load;

        purse->used = add_saturating(purse->used, amount);
        purse->load = add_saturating(before, rise);
        rise = purse_passes_on(purse, before, rise);
    }
}

void tab_use(const struct tab *tab, const struct shape *shape, int sign)
{
    for (size_t i = 0; tab && i < tab->count; i++)
        use(tab->purses[i], sign * purse_price(tab->purses[i], shape));
}

void tab_book(const struct tab *tab, const struct shape *shape, int sign)
{
    for (size_t i = 0; tab && i < tab->count; i++) {
        int64_t amount = sign * purse_price(tab->purses[i], shape);

        for (struct purse *purse = tab->purses[i]; purse; purse = purse->parent)
            purse->booked = add_saturating(purse->booked, amount);
    }
}

void tab_claim(const struct tab *tab, const struct shape *shape, int sign)
{
    for (size_t i = 0; tab && i < tab->count; i++) {
        int64_t amount = sign * purse_price(tab->purses[i], shape);

        for (struct purse *purse = tab->purses[i]; purse; purse = purse->parent)
            purse->claimed = add_saturating(purse->claimed, amount);
    }
}

int64_t purse_shown(const struct purse *purse)
{
    return purse->used - purse->claimed;
}
