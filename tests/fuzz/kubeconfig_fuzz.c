/* The input is one or two kubeconfig files, parted by a zero byte. What loads must be safe to put
 * into a request. No real file is read and no program is run. */
#include <assert.h>
#include <errno.h>
#include <stdint.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "kube/kubeconfig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct files {
    struct io io; /* First, so that one converts to the other. */
    const char *first;
    const char *second;
};

static int read_file(struct io *io, const char *path, struct buffer *out, struct error *err)
{
    const struct files *files = (struct files *)io;

    if (strcmp(path, "/a/config") == 0) {
        buffer_add(out, files->first);
    } else if (strcmp(path, "/b/config") == 0) {
        buffer_add(out, files->second);
    } else if (strcmp(path, "/a/token") == 0) {
        buffer_add(out, "token\n");
    } else {
        error_set(err, "%s: No such file or directory", path);
        errno = ENOENT;
        return -1;
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_create();
    const char *text = arena_strndup(arena, (const char *)data, size);
    size_t cut = strlen(text);
    struct files files = {{.read_file = read_file}, text, cut < size ? text + cut + 1 : ""};
    struct kubeconfig_search search = {.path_list = "/a/config:/b/config"};
    struct error err = {""};
    const struct kubeconfig *config = kubeconfig_load(arena, &files.io, &search, &err);

    if (config) {
        assert(strncmp(config->server, "http", strlen("http")) == 0);
        assert(!strpbrk(config->server, " \r\n"));
        assert(!config->token || !strpbrk(config->token, " \r\n"));
        assert(!config->exec || config->exec->arguments[0]);
    } else {
        assert(strstr(err.message, "/config"));
    }
    arena_destroy(arena);
    return 0;
}
