#include "base/yaml_source.h"

#include <stdbool.h>

#include "base/advice.h"
#include "base/alloc.h"
#include "base/error.h"
#include "base/json_scan.h"

int yaml_line_of(const struct yaml_source *source, yaml_mark_t mark)
{
    return source->first_line + (int)(mark.line & 0x3fffffff);
}

const char *yaml_advice_on(const struct yaml_source *source, int line)
{
    return advice_for_line(source->text, source->length, line - source->first_line);
}

static bool is_at_tab(const yaml_parser_t *parser)
{
    return parser->error == YAML_SCANNER_ERROR && *parser->buffer.pointer == '\t';
}

int yaml_report_syntax(const struct yaml_source *source, const yaml_parser_t *parser,
                       struct error *err)
{
    if (parser->error == YAML_MEMORY_ERROR)
        must_have(NULL);
    if (parser->error == YAML_READER_ERROR) {
        int lines = count_lines(source->text, source->text + parser->problem_offset);

        return error_set(err, "line %d: not text in UTF-8 (%s)", source->first_line + lines,
                         parser->problem);
    }

    int line = yaml_line_of(source, parser->problem_mark);
    int start = parser->context ? yaml_line_of(source, parser->context_mark) : line;
    int suspects[] = {line, start, line - 1};

    for (size_t i = 0; i < ARRAY_LEN(suspects); i++) {
        const char *advice = yaml_advice_on(source, suspects[i]);

        if (advice)
            return error_set(err, "line %d: %s (not valid YAML: %s)", suspects[i], advice,
                             parser->problem);
    }
    if (start == line)
        return error_set(err, "line %d: not valid YAML: %s%s", line, parser->problem,
                         is_at_tab(parser) ? "; indent with spaces, not tabs" : "");
    return error_set(err, "line %d: not valid YAML: %s %s that begins on line %d", line,
                     parser->problem, parser->context, start);
}
