/* The config file of a running replica. It is read again every few seconds, which also sees the
 * swapped link of a mounted ConfigMap. A bad one is reported once, and the old config stays. */
#pragma once

struct config;
struct config_file;
struct error;
struct io;
struct live;
struct log;

/* Reads the file at `path`, which it borrows, or returns NULL. No path gives the defaults. */
struct config_file *config_file_open(struct io *io, const char *path, struct error *err);

/* Stops following the file. Accepts NULL. */
void config_file_close(struct config_file *file);

/* Returns the last good config, which lasts until the next is read. */
const struct config *config_file_config(const struct config_file *file);

/* Gives each change from now on to `live`. */
void config_file_follow(struct config_file *file, struct live *live, const struct log *log);
