/*
 * The keys of an expectations file: paths through the report's JSON, such as cpus.probed or
 * groups.0.pmu.version. Four other forms make them easier to write:
 *
 *   a group's member without groups.N   stands for that member of every group
 *   groups.cpu2-3                       stands for every group that has vCPU 2 or 3
 *   checks.ID and tools.ID              stand for their result and their readiness
 *   LIST.count                          is the list's length
 */
#pragma once

#include <jansson.h>

#include "probe/lib/cpu_set.h"
#include "probe/render/members.h"

#define KEY_SIZE   128
#define CPU_PREFIX "cpu"

/* What the key names; NULL if this version knows no such key. */
const struct member *key_member(const char *key);

/* Adds "; did you mean X?" if some key is near. */
void key_suggest(struct text *text, const char *key);

/* Likewise for one of a member's names. Returns whether there was one. */
bool name_suggest(struct text *text, const struct member *member, const char *name);

/* Whether the key stands for a member of every group, and so starts from a group. */
bool key_is_for_groups(const char *key);

/* Whether the key starts like groups.cpu2-3. If so, it gives those vCPUs. */
bool key_names_cpus(const char *key, struct cpu_set *cpus);

/* How many of those vCPUs belong to the group. */
unsigned group_count_among(const json_t *group, const struct cpu_set *cpus);

struct lookup {
    json_t *value;        /* a new reference, or NULL */
    const json_t *group;  /* that the key passes through, or NULL */
    const char *within;   /* the part of the key that starts from that group, or all of it */
    const json_t *result; /* of the check that the key passes through, or NULL */
};

/* `group` is the one that a key for groups starts from. */
struct lookup key_look_up(const char *key, const json_t *report, const json_t *group);
