/* The records of claims and of volumes. What they mean to a pod is in mounts.h. */
#pragma once

#include "api/record.h"
#include "model/storage.h"

/* What a claim, or the template of one, asks for. */
struct claim_spec {
    struct volume_need need; /* Without what its class adds. */
    bool names_class;        /* Even an empty one, which means none. */
};

struct claim_record {
    struct record record;
    struct claim_spec spec;
    struct controller controller;
    const char *volume; /* The one that it names, or NULL. */
    bool bound;
    bool lost;                         /* Its volume is known to have gone. */
    const struct node_rules *selected; /* The node that its volume is made for, or NULL. */
};

struct volume_record {
    struct record record;
    struct volume_offer offer;
    const char *driver; /* The CSI driver that attaches it, or NULL. */
    const char *handle; /* Tells it from the driver's other volumes; may be NULL. */
    /* Of its claimRef. The name is NULL if it has none. */
    const char *claim_namespace;
    const char *claim_name;
    const char *claim_uid;
    bool available;

    /* Derived. */
    bool offered;   /* The cluster has `offer`. */
    bool announced; /* Its claim knows of it. */
};

extern const struct record_type claim_type;
extern const struct record_type volume_type;

/* Reads a claim, or the template of one. */
struct claim_spec claim_spec_read(const struct reading *reading);

/* Returns whether a volume may be given to any claim that it suits. */
bool volume_is_free(const struct store *store, const struct volume_record *volume);

/* Returns the volume that is set aside for a claim which is not bound yet, or NULL. */
const struct volume_record *volume_reserved_for(const struct store *store,
                                                const struct claim_record *claim);

/* Returns a field that is a quantity of bytes, or 0. */
int64_t field_bytes(struct fields *fields, const struct json *object, const char *key);

/* Returns rules that hold the choices, as a volume's, and that the record keeps. Takes over
 * `parts`, the arena in which the choices are. */
const struct node_rules *reach_intern(const struct reading *reading, struct arena *parts,
                                      const struct node_choice *choices, size_t count);
