/* NVIDIA's ComputeDomain, with which jobs use NVLink across nodes. In a cluster its controller
 * makes the ResourceClaimTemplate that their pods name; for a file, a plan does so. */
#pragma once

#include <stdbool.h>

struct document;
struct error;
struct store;

/* Returns whether the document is a ComputeDomain that names such a template. */
bool compute_domain_is(const struct document *document);

/* Puts that template, which asks for one channel. */
int compute_domain_load(struct store *store, const struct document *document, struct error *err);
