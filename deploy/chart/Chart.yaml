apiVersion: v2
name: muster
description: A topology-aware gang scheduler for Kubernetes GPU clusters
type: application
keywords: [scheduler, gang, gpu, topology]
