#include "cli/commands/check/keys.h"

#include <string.h>

#include "cli/report/value.h"

#define LENGTH_KEY "count"

static const struct member length_member = {.kind = KIND_NUMBER};

/* An object's first member stands for it, if it is one of these. */
static const char *const default_keys[] = {"result", "ready"};

/* Copies the next part of a key. Returns the rest, or NULL after the last part. */
static const char *split(const char *key, char part[KEY_SIZE])
{
    size_t length = strcspn(key, ".");
    string_copy(part, length < KEY_SIZE ? length + 1 : KEY_SIZE, key);
    return key[length] == '.' ? key + length + 1 : NULL;
}

static bool names_cpus(const char *part, struct cpu_set *cpus)
{
    return string_starts_with(part, CPU_PREFIX) && cpu_set_parse(part + strlen(CPU_PREFIX), cpus) &&
           cpu_set_count(cpus) > 0;
}

bool key_names_cpus(const char *key, struct cpu_set *cpus)
{
    char part[KEY_SIZE];
    if (!string_starts_with(key, "groups."))
        return false;
    split(key + strlen("groups."), part);
    return names_cpus(part, cpus);
}

unsigned group_count_among(const json_t *group, const struct cpu_set *cpus)
{
    struct cpu_set own;
    unsigned count = 0;
    if (!cpu_set_parse(value_text(group, "cpus"), &own))
        return 0;
    for (unsigned cpu = 0; cpu < MAX_CPUS; cpu++)
        count += cpu_set_has(&own, cpu) && cpu_set_has(cpus, cpu);
    return count;
}

/* The current group if it has any of the vCPUs, and otherwise the group that has them all. */
static const json_t *group_with(const struct cpu_set *cpus, const json_t *groups,
                                const json_t *current)
{
    if (group_count_among(current, cpus) > 0)
        return current;
    for (size_t i = 0; i < json_array_size(groups); i++) {
        if (group_count_among(json_array_get(groups, i), cpus) == cpu_set_count(cpus))
            return json_array_get(groups, i);
    }
    return NULL;
}

static const struct member *member_at(const struct member *container, const char *part)
{
    uint64_t index;
    if (container->kind == KIND_LIST && strcmp(part, LENGTH_KEY) == 0)
        return &length_member;
    if (container->kind == KIND_LIST)
        return number_parse(part, &index) && index < container->count ? container->inner : NULL;
    for (size_t i = 0; member_is_container(container) && member_key(container, i) != NULL; i++) {
        if (strcmp(member_key(container, i), part) == 0)
            return member_inner(container, i);
    }
    return NULL;
}

static const struct member *group_member(void)
{
    return member_at(&report_member, "groups")->inner;
}

static bool has_default(const struct member *member)
{
    return member->kind == KIND_OBJECT && NAME_FIND(default_keys, member->inner->name) >= 0;
}

bool key_is_for_groups(const char *key)
{
    char part[KEY_SIZE];
    split(key, part);
    return member_at(&report_member, part) == NULL && member_at(group_member(), part) != NULL;
}

const struct member *key_member(const char *key)
{
    const struct member *member = key_is_for_groups(key) ? group_member() : &report_member;
    while (key != NULL && member != NULL) {
        char part[KEY_SIZE];
        struct cpu_set cpus;
        key = split(key, part);
        bool by_cpu = member->inner == group_member() && names_cpus(part, &cpus);
        member = by_cpu ? group_member() : member_at(member, part);
    }
    return member != NULL && has_default(member) ? member->inner : member;
}

static struct lookup counted(struct lookup found, const json_t *list)
{
    found.value = json_integer((json_int_t)json_array_size(list));
    return found;
}

struct lookup key_look_up(const char *key, const json_t *report, const json_t *group)
{
    struct lookup found = {.group = key_is_for_groups(key) ? group : NULL, .within = key};
    const json_t *json = key_is_for_groups(key) ? group : report;
    for (bool in_checks = false; key != NULL && json != NULL;) {
        bool in_groups = json == json_object_get(report, "groups");
        char part[KEY_SIZE];
        struct cpu_set cpus;
        uint64_t index;
        key = split(key, part);
        if (json_is_array(json) && key == NULL && strcmp(part, LENGTH_KEY) == 0)
            return counted(found, json);
        if (in_groups && names_cpus(part, &cpus))
            json = group_with(&cpus, json, group);
        else if (json_is_array(json))
            json = number_parse(part, &index) ? json_array_get(json, (size_t)index) : NULL;
        else if (json == found.result && key != NULL && strcmp(part, "further") == 0 &&
                 strcmp(key, LENGTH_KEY) == 0)
            return counted(found, json_object_get(json, part)); /* left out when it is empty */
        else
            json = json_object_get(json, part);
        if (in_groups && key != NULL) {
            found.group = json;
            found.within = key;
        }
        if (in_checks)
            found.result = json;
        in_checks = strcmp(part, "checks") == 0;
    }
    for (size_t i = 0; i < COUNT_OF(default_keys); i++) {
        if (json_object_get(json, default_keys[i]) != NULL)
            json = json_object_get(json, default_keys[i]);
    }
    found.value = json_is_object(json) ? NULL : json_incref((json_t *)json);
    return found;
}

/* Levenshtein's distance. */
static size_t distance(const char *from, const char *to)
{
    size_t row[KEY_SIZE];
    size_t length = strnlen(to, KEY_SIZE - 1);
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *from != '\0'; from++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t best = diagonal + (*from != to[i - 1]);
            size_t neighbour = row[i] < row[i - 1] ? row[i] : row[i - 1];
            diagonal = row[i];
            row[i] = neighbour + 1 < best ? neighbour + 1 : best;
        }
    }
    return row[length];
}

struct key_search {
    const char *wanted;
    size_t best_distance;
    char best[KEY_SIZE];
};

static struct key_search search_for(const char *wanted)
{
    return (struct key_search){.wanted = wanted, .best_distance = strlen(wanted) / 4 + 2};
}

/* A key that only lacks its start or its end, such as "rr" or "features.pebs", is near too. */
static void consider(struct key_search *search, const char *candidate)
{
    size_t length = strlen(search->wanted);
    const char *last_dot = strrchr(candidate, '.');
    bool part = (last_dot != NULL && strcmp(last_dot + 1, search->wanted) == 0) ||
                (strncmp(candidate, search->wanted, length) == 0 && candidate[length] == '.');
    size_t found = part ? 1 : distance(search->wanted, candidate);
    if (found < search->best_distance) {
        search->best_distance = found;
        STRING_COPY(search->best, candidate);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the table of members. */
static void consider_all(struct key_search *search, const struct member *member, const char *path)
{
    char buffer[KEY_SIZE];
    if (!member_is_container(member) || has_default(member))
        consider(search, path);
    if (member->kind == KIND_LIST) {
        snprintf(buffer, sizeof(buffer), "%s." LENGTH_KEY, path);
        consider(search, buffer);
        snprintf(buffer, sizeof(buffer), "%s.0", path);
        consider_all(search, member->inner, buffer);
        return;
    }
    for (size_t i = 0; member_is_container(member) && member_key(member, i) != NULL; i++) {
        snprintf(buffer, sizeof(buffer), "%s%s%s", path, *path ? "." : "", member_key(member, i));
        if (member != group_member() || *path != '\0' || key_is_for_groups(buffer))
            consider_all(search, member_inner(member, i), buffer);
    }
}

static bool add_suggestion(struct text *text, const struct key_search *search)
{
    if (search->best[0] != '\0')
        text_format(text, "; did you mean '%s'?", search->best);
    return search->best[0] != '\0';
}

void key_suggest(struct text *text, const char *key)
{
    struct key_search search = search_for(key);
    consider_all(&search, group_member(), "");
    consider_all(&search, &report_member, "");
    add_suggestion(text, &search);
}

bool name_suggest(struct text *text, const struct member *member, const char *name)
{
    struct key_search search = search_for(name);
    for (size_t i = 0; i < member->count; i++)
        consider(&search, member->names[i]);
    return add_suggestion(text, &search);
}
