/* `muster manual`: prints the man page, which is made from the table of commands. */
#include "base/buffer.h"
#include "cli/commands.h"
#include "cli/version.h"

static const char head[] =
    ".TH MUSTER 1 \"\" \"Muster " MUSTER_VERSION "\"\n"
    ".nh\n"
    ".ad l\n"
    ".SH NAME\n"
    "muster \\- " MUSTER_SUMMARY "\n"
    ".SH SYNOPSIS\n"
    "\\fBmuster\\fR \\fICOMMAND\\fR [\\fIFLAGS\\fR]\n"
    ".br\n"
    "\\fBkubectl muster\\fR \\fICOMMAND\\fR [\\fIFLAGS\\fR]\n"
    ".SH DESCRIPTION\n"
    "Muster starts a job's pods together or not at all, as close together as the hardware allows.\n"
    "Every command takes \\fB\\-\\-help\\fR, and \\fBmuster version\\fR prints the version.\n"
    ".SH COMMANDS\n";

static const char tail[] =
    ".SH EXIT STATUS\n"
    ".TP\n0\nDone.\n"
    ".TP\n1\nIt failed at run time, or a check did not pass.\n"
    ".TP\n2\nBad usage or bad input.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B KUBECONFIG\nThe files that say how to reach the cluster, as for kubectl.\n"
    ".TP\n.B NO_COLOR\nIf it is set, nothing is printed in colour.\n"
    ".SH SEE ALSO\n"
    "The manual, which is installed in \\fIshare/doc/muster\\fR under the program's prefix.\n";

/* The leading \& keeps a text that begins a line from being taken for a request. */
static void escape_roff(struct buffer *out, const char *text)
{
    buffer_add(out, "\\&");
    for (; *text; text++) {
        if (*text == '\\')
            buffer_add(out, "\\e");
        else if (*text == '-')
            buffer_add(out, "\\-");
        else
            buffer_add_bytes(out, text, 1);
    }
}

static void write_variable(struct buffer *out, const char *text)
{
    if (text) {
        buffer_add(out, " \\fI");
        escape_roff(out, text);
        buffer_add(out, "\\fR");
    }
    buffer_add(out, "\n");
}

static void write_flag(struct buffer *out, const struct flag *flag)
{
    buffer_add(out, ".TP\n");
    if (flag->letter)
        buffer_printf(out, "\\fB\\-%c\\fR, ", flag->letter);
    buffer_add(out, "\\fB\\-\\-");
    escape_roff(out, flag->name);
    buffer_add(out, "\\fR");
    write_variable(out, flag->argument);
    escape_roff(out, flag->help);
    buffer_add(out, "\n");
}

static void write_command(struct buffer *out, const struct command *command)
{
    buffer_add(out, ".SS muster ");
    escape_roff(out, command->name);
    write_variable(out, command->operands);
    escape_roff(out, command->summary);
    buffer_add(out, "\n");
    for (size_t i = 0; command_flag(command, i); i++)
        write_flag(out, command_flag(command, i));
}

static enum exit_status print_manual(const struct arguments *arguments, struct error *err)
{
    struct buffer out = {0};

    (void)arguments;
    buffer_add(&out, head);
    for (size_t i = 0; commands[i]; i++)
        write_command(&out, commands[i]);
    buffer_add(&out, tail);
    return command_print(&out, err);
}

const struct command manual_command = {
    .name = "manual",
    .summary = "Print the man page, for man -l -.",
    .run = print_manual,
};
