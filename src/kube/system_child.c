/* Runs a program, such as a credential plugin. Its standard error is the process's own. */
#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "kube/alarm.h"
#include "kube/system_task.h"

/* How often to look for the exit of a program that has closed its output. */
#define EXIT_POLL 5

struct child {
    struct io_task task;
    pid_t pid; /* 0 if there is none to wait for. */
    int pipe;
    int start_failure; /* An errno. */
    struct event *readable;
    struct alarm deadline;
    struct alarm exit_poll;
    struct buffer output;
    io_done *done;
    void *context;
};

static void child_destroy(struct io_task *task)
{
    struct child *child = (struct child *)task;

    if (child->pid > 0) {
        (void)kill(child->pid, SIGKILL);
        (void)waitpid(child->pid, NULL, 0);
    }
    if (child->readable)
        event_free(child->readable);
    if (child->pipe >= 0)
        (void)close(child->pipe);
    alarm_stop(&child->deadline);
    alarm_stop(&child->exit_poll);
    buffer_free(&child->output);
    free(child);
}

static void child_finish(struct child *child, struct io_result result)
{
    result.body = buffer_text(&child->output);
    result.length = child->output.length;
    task_leave(&child->task);
    child->done(child->context, &result);
    child_destroy(&child->task);
}

static void on_deadline(void *context)
{
    struct child *child = context;

    if (child->start_failure)
        child_finish(child, (struct io_result){.outcome = IO_NOT_SENT,
                                               .problem = strerror(child->start_failure)});
    else
        child_finish(child, (struct io_result){.outcome = IO_LOST, .problem = "it took too long"});
}

static void look_for_exit(void *context)
{
    struct child *child = context;
    int status = 0;

    if (waitpid(child->pid, &status, WNOHANG) == 0) {
        alarm_set(&child->exit_poll, EXIT_POLL);
        return;
    }
    child->pid = 0;
    if (WIFEXITED(status))
        child_finish(child, (struct io_result){.status = WEXITSTATUS(status)});
    else
        child_finish(child, (struct io_result){.outcome = IO_LOST, .problem = "it was killed"});
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    struct child *child = context;
    char piece[4096];
    ssize_t length = read(fd, piece, sizeof(piece));

    (void)what;
    if (length < 0 && errno == EINTR)
        return;
    if (length <= 0) {
        (void)event_del(child->readable);
        look_for_exit(child);
        return;
    }
    buffer_add_bytes(&child->output, piece, (size_t)length);
    if (child->output.length > IO_FILE_MAX)
        child_finish(child, (struct io_result){.outcome = IO_LOST, .problem = "it wrote too much"});
}

static bool sets_same_name(const char *const *settings, const char *setting)
{
    size_t length = strcspn(setting, "=") + 1;

    for (; *settings; settings++) {
        if (strncmp(*settings, setting, length) == 0)
            return true;
    }
    return false;
}

/* Fills `all` with the process's environment and `added`; the last setting of a name wins. */
static void merge_environment(struct list *all, const char *const *added)
{
    for (char **own = environ; *own; own++) {
        if (!sets_same_name(added, *own))
            list_add(all, *own);
    }
    for (; *added; added++) {
        if (!sets_same_name(added + 1, *added))
            list_add(all, (void *)*added);
    }
    list_add(all, NULL);
}

/* Returns 0, or an errno. */
static int child_spawn(struct child *child, const struct io_command *command)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t restored;
    struct list environment = {0};
    int ends[2];
    int failure;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return errno;
    child->pipe = ends[0];
    merge_environment(&environment, command->environment);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    sigemptyset(&restored);
    sigaddset(&restored, SIGPIPE);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    failure = posix_spawnp(&child->pid, command->arguments[0], &files, &attributes,
                           (char *const *)command->arguments, (char *const *)environment.items);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    list_free(&environment);
    (void)close(ends[1]);
    return failure;
}

struct io_task *child_start(struct io *io, const struct io_command *command, io_done *done,
                            void *context)
{
    struct child *child = xcalloc(1, sizeof(*child));

    task_enter(&child->task, io, child_destroy);
    child->pipe = -1;
    child->deadline = (struct alarm){.io = io, .ring = on_deadline, .context = child};
    child->exit_poll = (struct alarm){.io = io, .ring = look_for_exit, .context = child};
    child->done = done;
    child->context = context;
    child->start_failure = child_spawn(child, command);
    if (child->start_failure) {
        child->pid = 0;
        alarm_set(&child->deadline, 0);
        return &child->task;
    }
    child->readable = must_have(
        event_new(child->task.system->base, child->pipe, EV_READ | EV_PERSIST, on_readable, child));
    (void)event_add(child->readable, NULL);
    alarm_set(&child->deadline, command->timeout);
    return &child->task;
}
