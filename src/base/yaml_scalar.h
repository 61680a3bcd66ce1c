/* The type of a plain YAML scalar. Only base/yaml.c needs this. */
#pragma once

struct arena;
struct json;

/* Returns the null, boolean, number or string that `text` spells. The value borrows `text`. */
struct json *yaml_scalar_resolve(struct arena *arena, const char *text, int line);
