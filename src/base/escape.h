/* Writers that keep users' text from being taken for syntax. Bytes that are not UTF-8, such as
 * the end of a message that was cut short, become U+FFFD. */
#pragma once

struct buffer;

/* Appends `text` as a JSON string, with its quotes. */
void escape_json(struct buffer *out, const char *text);

/* Appends `text` as one path segment or query value of a URL. */
void escape_url(struct buffer *out, const char *text);

/* Appends `text` as a Prometheus label value, with its quotes. */
void escape_metric_label(struct buffer *out, const char *text);

/* Appends `text` for a terminal: on one line, with control characters spelled out. */
void escape_terminal(struct buffer *out, const char *text);

/* Appends `text` as the content of an HTML or SVG element, or of an attribute in quotes. */
void escape_html(struct buffer *out, const char *text);

/* Appends `text` as one cell of CSV, on one line, in quotes if it needs them. Text that a
 * spreadsheet would take for a formula gets an apostrophe in front. */
void escape_csv(struct buffer *out, const char *text);

/* Appends `text` in base64, on one line. */
void escape_base64(struct buffer *out, const char *text);
