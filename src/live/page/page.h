/* The page: some files that are embedded in the program, and the JSON that they ask for.
 *
 *     /              page/index.html, and the other files by their names
 *     /api/cluster   the roll, the map and the figures
 *     /api/gang?key= one gang's brief
 *
 * It only reads. It has no login and shows every tenant's gangs, so on a loopback address it
 * answers only to a loopback name, which keeps out other sites that a browser has open. */
#pragma once

struct error;
struct event_base;
struct listen_address;
struct live;
struct page;

/* Returns the text of the embedded file at `path`, such as "page/index.html"; or NULL. */
typedef const char *page_file_finder(const char *path);

/* Starts serving what `live` knows, or returns NULL. */
struct page *page_create(struct event_base *base, const struct listen_address *address,
                         struct live *live, page_file_finder *find_file, struct error *err);

/* Closes every connection. Accepts NULL. */
void page_destroy(struct page *page);
