/* Leaves out of an object what may be secret, and what no round reads: environment values, command
 * lines, probes, volumes other than claims, drivers' parameters, containers' last words, and the
 * annotations of anything but Kubernetes and the systems that Muster works with. */
#pragma once

struct json;
struct json_writer;

/* Writes what is left of an object's members, but for its apiVersion and kind. */
void scrub_write_members(struct json_writer *json, const struct json *object);
