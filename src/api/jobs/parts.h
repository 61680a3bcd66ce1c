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

/* Returns the link to a job's parent if that is still to come from the API server, or NULL. */
const struct job_link *job_awaited_parent(const struct store *store, const struct job_record *job);

/* Returns how many pods a batch/v1 Job with this spec runs at once, when none has finished. */
int batch_width(struct fields *fields, const struct json *spec);

/* The functions that the rows name. */
void batch_find_sets(struct set_search *search);
void batch_read(const struct reading *reading, struct job_record *job);
