/* Turns a kubeconfig's cluster and user entries into settings. Faults go to the entries' files. */
#pragma once

struct kubeconfig;
struct kubeconfig_entry;

/* Fills in the server and how to reach it. */
void kubeconfig_read_cluster(struct kubeconfig *config, const struct kubeconfig_entry *cluster);

/* Fills in the login. The cluster must have been read. */
void kubeconfig_read_user(struct kubeconfig *config, const struct kubeconfig_entry *user,
                          const struct kubeconfig_entry *cluster);
