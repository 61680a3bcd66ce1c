/* The files of deploy/ and page/, which the build turns into this table with tools/embed.sh. */
#pragma once

struct embedded_file {
    const char *path; /* From the repository's root: "deploy/rbac.yaml". */
    const char *text;
};

/* In order of path, and ending with a NULL path. */
extern const struct embedded_file embedded_files[];
