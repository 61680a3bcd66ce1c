/* Stand-in kubelets, and what Kubernetes does about a node that is lost. */
#pragma once

#include "simulation/stage.h"

/* Creates or updates the machine's Node. */
void machine_publish(struct machine *machine);

/* Stops its kubelet. Soon the Node is unreachable, and later its pods are deleted. */
void machine_die(struct machine *machine);

/* Starts its kubelet again, which registers the Node if that is gone. */
void machine_revive(struct machine *machine);

/* Deletes the Node, after which its pods are collected. */
void machine_remove(struct machine *machine);

/* Makes the kubelet of a bound pod look at it soon. */
void kubelet_notice(struct member *member);
