/* What the files of this folder give the table of job kinds, and each other. */
#pragma once

#include "api/jobs/jobs.h"

/* The functions of every job kind's dialect. */
bool job_resolve(const struct store *store, const struct pod_record *pod, struct link *link);
bool job_declare(const struct group *group, struct declaration *declaration);
void job_expand(struct store *store, struct group_record *record);

/* Gives a job the sets that were found, with all that follows from them. */
void job_take_sets(const struct reading *reading, struct job_record *job,
                   const struct found_set *found, size_t count);

/* Returns the first of the job's templates that names a group, or NULL. */
const struct pod_spec *job_grouped_spec(const struct job_record *job);

/* Returns the job's parent, or NULL if it has none in the store. */
const struct job_record *job_parent(const struct store *store, const struct job_record *job);

/* Returns whether a job that the store lacks may be still to come from the API server. */
bool job_may_come(const struct store *store, const struct job_link *link);

/* Returns the link to a job's parent if that is still to come from the API server, or NULL. */
const struct job_link *job_awaited_parent(const struct store *store, const struct job_record *job);

/* Returns how many pods a batch/v1 Job with this spec runs at once, when none has finished. */
int batch_width(struct fields *fields, const struct json *spec);

/* Returns how many pods a job runs at once. */
int64_t job_pod_count(const struct job_record *job);

/* Reads `activeDeadlineSeconds` from the spec that is being read. */
void job_read_deadline(const struct reading *reading, struct job_record *job);

/* Adds to a job's notes those of an object in it, such as the template of a child. */
void job_add_notes(const struct reading *reading, struct job_record *job,
                   const struct json *object);

/* Has a set need `count` pods, which come at once. */
void set_resize(struct found_set *set, int count);

/* Returns a template whose pods have `label`, and share their value of the node label
 * `topology_key` with all pods that have it too and with none that have another value of it. */
const struct json *template_set_apart(struct arena *arena, const struct json *template,
                                      const char *topology_key, struct label label);

/* Returns the JobSet, in `fields->scratch`, that the specs of a TrainJob and its runtime make. */
const struct json *train_make_jobset(struct fields *fields, const struct json *job,
                                     const struct json *runtime);

/* The functions that the rows name. */
void batch_find_sets(struct set_search *search);
void batch_read(const struct reading *reading, struct job_record *job);
void jobset_find_sets(struct set_search *search);
void jobset_read(const struct reading *reading, struct job_record *job);
void kubeflow_find_sets(struct set_search *search);
void kubeflow_read(const struct reading *reading, struct job_record *job);
void leader_worker_find_sets(struct set_search *search);
void leader_worker_read(const struct reading *reading, struct job_record *job);
const char *leader_worker_role(const struct pod_spec *spec);
void mpi_find_sets(struct set_search *search);
void ray_cluster_find_sets(struct set_search *search);
void ray_cluster_read(const struct reading *reading, struct job_record *job);
void ray_job_find_sets(struct set_search *search);
void ray_job_read(const struct reading *reading, struct job_record *job);
void train_derive(struct store *store, struct job_record *job);
void train_find_sets(struct set_search *search);
void train_read(const struct reading *reading, struct job_record *job);
