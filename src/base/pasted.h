/* Text as it comes out of a terminal, a log or a web page, cut into plain lines. */
#pragma once

struct arena;

/* Reads text line by line:  struct pasted lines = {.next = text, .end = text + length};  */
struct pasted {
    const char *next;
    const char *end;
    int number; /* Of the line that was returned last, from 1. */
};

/* Returns the next line in `arena`, or NULL at the end. A line ends with LF, CRLF or CR. Colour
 * codes are taken out, and tabs, no-break spaces and other blanks become spaces. */
char *pasted_line(struct pasted *lines, struct arena *arena);
