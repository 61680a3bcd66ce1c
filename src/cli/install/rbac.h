/* The least RBAC that `run` needs, made from the table of kinds. */
#pragma once

struct buffer;

/* Appends the rules of the ClusterRole as a YAML list, for the set of systems `take_over`. */
void rbac_write_cluster_rules(struct buffer *out, unsigned take_over);

/* As rbac_write_cluster_rules(), for the Role in Muster's own namespace. */
void rbac_write_namespace_rules(struct buffer *out, unsigned take_over);

/* Appends those that let a person list all that one-shot commands read. */
void rbac_write_operator_rules(struct buffer *out);
