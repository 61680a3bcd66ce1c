#include "base/apart.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"

enum {
    NICENESS = 10,
    CHUNK_SIZE = 64 * 1024,
};

/* The parent's handlers would pass a signal on to the parent's loop, and a socket that stayed open
 * here would not close when the parent closes it. */
static void leave_parent(int file)
{
    (void)signal(SIGINT, SIG_DFL);
    (void)signal(SIGTERM, SIG_DFL);
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    (void)dup2(file, STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
    (void)setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    (void)setrlimit(RLIMIT_CPU, &(struct rlimit){APART_SECONDS_MAX, APART_SECONDS_MAX});
}

static _Noreturn void work_and_exit(apart_work *work, void *context)
{
    struct buffer out = {0};

    work(context, &out);
    for (size_t done = 0; done < out.length;) {
        ssize_t count = write(STDOUT_FILENO, out.bytes + done, out.length - done);

        if (count <= 0)
            _exit(EXIT_FAILURE);
        done += (size_t)count;
    }
    _exit(EXIT_SUCCESS);
}

/* The text goes into a file in memory, so the copy never waits for a reader. */
int apart_begin(struct apart *apart, apart_work *work, void *context, struct error *err)
{
    int file = memfd_create("apart", MFD_CLOEXEC);
    pid_t pid = file < 0 ? -1 : fork();

    if (pid < 0) {
        error_set(err, "cannot start a process: %s", strerror(errno));
        if (file >= 0)
            (void)close(file);
        return -1;
    }
    if (pid == 0) {
        leave_parent(file);
        work_and_exit(work, context);
    }
    *apart = (struct apart){pid, file};
    return 0;
}

static void read_back(int file, struct buffer *out)
{
    char chunk[CHUNK_SIZE];
    off_t offset = 0;

    for (ssize_t count; (count = pread(file, chunk, sizeof(chunk), offset)) > 0; offset += count)
        buffer_add_bytes(out, chunk, (size_t)count);
}

static int reap(struct apart *apart, int options, struct buffer *out, struct error *err)
{
    int status = 0;
    long pid = TEMP_FAILURE_RETRY(waitpid(apart->pid, &status, options));
    int rc = 1;

    if (pid == 0)
        return 0;
    if (pid > 0 && WIFSIGNALED(status))
        rc = error_set(err, "its process was ended: %s", strsignal(WTERMSIG(status)));
    else if (pid < 0 || WEXITSTATUS(status) != EXIT_SUCCESS)
        rc = error_set(err, "its process failed");
    else if (out)
        read_back(apart->file, out);
    (void)close(apart->file);
    *apart = (struct apart){0};
    return rc;
}

int apart_collect(struct apart *apart, struct buffer *out, struct error *err)
{
    return reap(apart, WNOHANG, out, err);
}

void apart_abandon(struct apart *apart)
{
    struct error err;

    if (!apart->pid)
        return;
    (void)kill(apart->pid, SIGKILL);
    (void)reap(apart, 0, NULL, &err);
}

int apart_run(apart_work *work, void *context, struct buffer *out, struct error *err)
{
    struct apart apart = {0};

    if (apart_begin(&apart, work, context, err) < 0)
        return -1;
    return reap(&apart, 0, out, err) < 0 ? -1 : 0;
}
