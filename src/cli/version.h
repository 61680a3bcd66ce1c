/* The program's version, and what it is. */
#pragma once

#define MUSTER_VERSION "0.1.0"
#define MUSTER_SUMMARY "topology-aware gang scheduler for Kubernetes GPU clusters"
