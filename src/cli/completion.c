/* `muster completion`: prints a shell's completions, which are made from the table of commands. */
#include <string.h>

#include "base/buffer.h"
#include "base/error.h"
#include "cli/commands.h"

typedef void command_writer(struct buffer *out, const struct command *command);

/* These go by what the help calls a value: "FILE|DIR|-", "text|json". */
static bool is_file(const char *value)
{
    return value && strstr(value, "FILE");
}

static bool is_choice(const char *value)
{
    return value && !is_file(value) && strchr(value, '|');
}

static void write_choices(struct buffer *out, const char *value)
{
    for (; *value; value++)
        buffer_add_bytes(out, *value == '|' ? " " : value, 1);
}

/* Returns the second word of `other`'s name if its first is the name of `command`, else NULL. */
static const char *word_under(const struct command *command, const struct command *other)
{
    size_t length = strlen(command->name);

    return strncmp(other->name, command->name, length) == 0 && other->name[length] == ' '
               ? other->name + length + 1
               : NULL;
}

/* Writes the words that may follow a command's name, each after a space. */
static void write_words(struct buffer *out, const struct command *command)
{
    for (size_t i = 0; commands[i]; i++) {
        if (word_under(command, commands[i]))
            buffer_printf(out, " %s", word_under(command, commands[i]));
    }
    if (is_choice(command->operands)) {
        buffer_add(out, " ");
        write_choices(out, command->operands);
    }
}

static void write_commands(struct buffer *out, bool of_two_words, command_writer *write)
{
    for (size_t i = 0; commands[i]; i++) {
        if ((strchr(commands[i]->name, ' ') != NULL) == of_two_words)
            write(out, commands[i]);
    }
}

static void write_bash_value(struct buffer *out, const struct flag *flag)
{
    buffer_printf(out, "        --%s", flag->name);
    if (flag->letter)
        buffer_printf(out, " | -%c", flag->letter);
    buffer_add(out, ") ");
    if (is_choice(flag->argument)) {
        buffer_add(out, "words='");
        write_choices(out, flag->argument);
        buffer_add(out, "' ");
    }
    buffer_add(out, is_file(flag->argument) ? "files=yes ;;\n" : ";;\n");
}

static void write_bash_command(struct buffer *out, const struct command *command)
{
    buffer_printf(out, "    '%s '*)\n        case $previous in\n", command->name);
    for (size_t i = 0; command_flag(command, i); i++) {
        if (command_flag(command, i)->argument)
            write_bash_value(out, command_flag(command, i));
    }
    buffer_printf(out, "        *) files=%s words='--help",
                  is_file(command->operands) ? "yes" : "''");
    for (size_t i = 0; command_flag(command, i); i++)
        buffer_printf(out, " --%s", command_flag(command, i)->name);
    write_words(out, command);
    buffer_add(out, "' ;;\n        esac\n        ;;\n");
}

static void write_bash_name(struct buffer *out, const struct command *command)
{
    buffer_printf(out, " %s", command->name);
}

static void write_bash(struct buffer *out)
{
    buffer_add(
        out, "# Made by muster completion bash.\n"
             "_muster() {\n"
             "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
             "    local words='' files=''\n"
             "    # Bash makes three words of --flag=value.\n"
             "    [[ $current == = ]] && current=''\n"
             "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
             "    case \"${COMP_WORDS[*]:1:COMP_CWORD-1} \" in\n"
             "    ' ') words='help version");
    write_commands(out, false, write_bash_name);
    buffer_add(out, "' ;;\n");
    write_commands(out, true, write_bash_command);
    write_commands(out, false, write_bash_command);
    buffer_add(out, "    esac\n"
                    "    if [[ $files && $current != -* ]]; then\n"
                    "        compopt -o default\n"
                    "        COMPREPLY=()\n"
                    "    else\n"
                    "        mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
                    "    fi\n"
                    "}\n"
                    "complete -F _muster muster kubectl-muster\n");
}

/* For a text in single quotes that _arguments or _describe reads. */
static void escape_zsh(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '\'') {
            buffer_add(out, "'\\''");
            continue;
        }
        if (strchr("[]:\\", *text))
            buffer_add(out, "\\");
        buffer_add_bytes(out, text, 1);
    }
}

static void write_zsh_flag(struct buffer *out, const struct flag *flag)
{
    bool has_value = flag->argument;

    buffer_add(out, " \\\n            '*'");
    if (flag->letter)
        buffer_printf(out, "{-%c%s,--%s%s}'[", flag->letter, has_value ? "+" : "", flag->name,
                      has_value ? "=" : "");
    else
        buffer_printf(out, "--%s%s'[", flag->name, has_value ? "=" : "");
    escape_zsh(out, flag->help);
    buffer_add(out, "]");
    if (has_value) {
        buffer_add(out, ":");
        escape_zsh(out, flag->argument);
        buffer_add(out, is_file(flag->argument) ? ":_files" : ":");
    }
    if (is_choice(flag->argument)) {
        buffer_add(out, "(");
        write_choices(out, flag->argument);
        buffer_add(out, ")");
    }
    buffer_add(out, "'");
}

static void write_zsh_command(struct buffer *out, const struct command *command)
{
    int taken = strchr(command->name, ' ') ? 2 : 1;

    buffer_printf(out,
                  "    '%s '*)\n"
                  "        shift %d words\n"
                  "        (( CURRENT -= %d ))\n"
                  "        _arguments -s '--help[Show the help]'",
                  command->name, taken, taken);
    for (size_t i = 0; command_flag(command, i); i++)
        write_zsh_flag(out, command_flag(command, i));
    buffer_add(out, " \\\n            '*: :");
    if (is_file(command->operands)) {
        buffer_add(out, "_files");
    } else {
        buffer_add(out, "(");
        write_words(out, command);
        buffer_add(out, " )");
    }
    buffer_add(out, "'\n        ;;\n");
}

static void write_zsh_name(struct buffer *out, const struct command *command)
{
    buffer_printf(out, "        '%s:", command->name);
    escape_zsh(out, command->summary);
    buffer_add(out, "'\n");
}

/* It works both as a file in $fpath and when it is sourced. */
static void write_zsh(struct buffer *out)
{
    buffer_add(out, "#compdef muster kubectl-muster\n"
                    "# Made by muster completion zsh.\n"
                    "_muster() {\n"
                    "    local -a names=(\n");
    write_commands(out, false, write_zsh_name);
    buffer_add(out, "        'help:List the commands.'\n"
                    "        'version:Print the version.'\n"
                    "    )\n"
                    "    case \"${words[2,CURRENT-1]} \" in\n"
                    "    ' ') _describe command names ;;\n");
    write_commands(out, true, write_zsh_command);
    write_commands(out, false, write_zsh_command);
    buffer_add(out, "    esac\n"
                    "}\n"
                    "if [[ $funcstack[1] == _muster ]]; then\n"
                    "    _muster \"$@\"\n"
                    "else\n"
                    "    compdef _muster muster kubectl-muster\n"
                    "fi\n");
}

static enum exit_status print_completion(const struct arguments *arguments, struct error *err)
{
    const char *shell = arguments->operands.items[0];
    struct buffer out = {0};

    if (strcmp(shell, "bash") == 0) {
        write_bash(&out);
    } else if (strcmp(shell, "zsh") == 0) {
        write_zsh(&out);
    } else {
        error_set(err, "there are completions for bash and zsh, and none for \"%s\"", shell);
        return EXIT_BAD_INPUT;
    }
    return command_print(&out, err);
}

const struct command completion_command = {
    .name = "completion",
    .summary = "Print a shell's completions, for source <(muster completion bash).",
    .operands = "bash|zsh",
    .operands_min = 1,
    .operands_max = 1,
    .run = print_completion,
};
