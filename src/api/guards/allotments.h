/* Allotments: whether a namespace's ResourceQuotas have room for the pods that its gangs lack.
 *
 * A gang that is let in before its pods exist would hold nodes for pods that the API server then
 * refuses. So the quota is allotted first, gang by gang, as if each made its pods in turn: those
 * that have begun, then by priority and age. Two gangs are thus never let in on the same quota.
 *
 * Use is summed from the store's own pods. A quota's status runs ahead of the watch of pods, and
 * would count a gang's newest pods both as used and as lacking. */
#pragma once

struct arena;
struct gang_facts;
struct group;
struct record;
struct store;

/* Asks for room for what a gang lacks, and puts the last answer into its facts, which `arena`
 * holds. */
void allotment_apply(struct group *group, struct gang_facts *facts, struct arena *arena);

/* Takes a group's request back, before it is derived again. */
void allotment_withdraw(struct group *group);

/* Has this sync review the namespace of a pod or quota that has come, changed or gone. */
void allotments_outdate(struct store *store, struct record *record);

/* Answers the requests in each such namespace, and derives the groups whose answer has changed. */
void allotments_review(struct store *store);
