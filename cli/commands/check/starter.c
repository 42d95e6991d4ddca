/* Writes a starting expectations file, which fails only if something in the report gets worse. */
#include <string.h>

#include "cli/commands/check/expectations.h"
#include "cli/commands/check/measured.h"
#include "cli/report/coverage.h"
#include "cli/report/value.h"
#include "cli/util/input.h"

static const char *const counter_keys[] = {
    "pmu.version",     "pmu.general_counters",  "pmu.fixed_counters", "pmu.general_width",
    "pmu.fixed_width", "pmu.full_width_writes", "pmu.lbr_depth",      "counters.general",
    "counters.fixed",  "counters.at_once",
};

/* For a value that a key has now, what is as good or better. Any other value has nothing to lose.
 */
static const struct {
    const char *key, *value, *expected;
    bool known; /* the value does not meet that, and the line is there to tell when it does */
} ladders[] = {
    {"verdict", "working", "working", false},
    {"verdict", "degraded", "working | degraded", false},
    {"verdict", "hidden", "working | degraded | hidden", false},
    {"verdict", "not-counting", "working | degraded | hidden | not-counting", false},
    {"linux.driver", "true", "true", false},
    {"pmu.full_width_writes", "true", "true", false},
    {"features.", "true", "true", false},
    {"checks.", "pass", "pass", false},
    {"checks.", "limit", "pass | limit", false},
    {"checks.", "fail", "pass | limit", true},
    {"rules.", "pass", "pass", false},
    {"rules.", "fail", "pass", true},
    {"events.", "counts", "counts", false},
    {"tools.", "yes", "yes", false},
    {"tools.", "unknown", "yes | unknown", false},
};

/* What follows the key on its line, and whether KNOWN_PREFIX precedes it. */
struct demand {
    char words[KEY_SIZE];
    bool known;
};

/* Its words are empty if there is nothing to expect. */
static struct demand demand_for(const char *key, const json_t *report, const json_t *group)
{
    struct demand demand = {0};
    char value[KEY_SIZE];
    struct text words = TEXT_IN(demand.words), spelt = TEXT_IN(value);
    struct lookup lookup = key_look_up(key, report, group);
    bool measured = !is_unmeasured(key, &lookup, report, &spelt) &&
                    (lookup.result == NULL || check_has_result(lookup.result));

    spelt = TEXT_IN(value);
    value_format(&spelt, lookup.value);
    if (measured && json_integer_value(lookup.value) > 0) {
        text_format(&words, ">= %s", value);
    } else if (measured && lookup.value == json_object_get(lookup.result, "reason")) {
        /* A check that fails may be mended, but must not fail in a further way. */
        if (value_is_string(json_object_get(lookup.result, "result"),
                            outcome_names[OUTCOME_FAIL])) {
            spelt = TEXT_IN(value);
            check_add_reasons(&spelt, lookup.result, " | ");
            text_add(&words, "= pass | limit | ");
            text_add_printable(&words, value, sizeof(value));
        }
    } else if (measured) {
        for (size_t i = 0; i < COUNT_OF(ladders); i++) {
            if (string_starts_with(key, ladders[i].key) && strcmp(value, ladders[i].value) == 0) {
                text_format(&words, "= %s", ladders[i].expected);
                demand.known = ladders[i].known;
            }
        }
    }
    json_decref(lookup.value);
    return demand;
}

static void write_line(FILE *stream, const char *prefix, const char *key, const json_t *report,
                       const json_t *group)
{
    struct demand demand = demand_for(key, report, group);
    if (demand.words[0] != '\0')
        fprintf(stream, "%s%s%s %s\n", demand.known ? KNOWN_PREFIX " " : "", prefix, key,
                demand.words);
}

/*
 * Names the group by its vCPUs, because a fix can merge, split and renumber groups. Each range has
 * a line of its own, since the whole list could be too long for a key.
 */
static void write_for_cpus(FILE *stream, const char *key, const json_t *report, const json_t *group)
{
    for (const char *range = value_text(group, "cpus"); *range != '\0'; range += *range == ',') {
        int length = (int)strcspn(range, ",");
        char prefix[48];
        snprintf(prefix, sizeof(prefix), "groups." CPU_PREFIX "%.*s.", length, range);
        write_line(stream, prefix, key, report, group);
        range += length;
    }
}

/* One line if all groups agree, and otherwise lines for each. */
static void write_for_groups(FILE *stream, const char *key, const json_t *report)
{
    const json_t *groups = json_object_get(report, "groups");
    struct demand first = demand_for(key, report, json_array_get(groups, 0));
    bool agree = groups_are_complete(report);

    for (size_t i = 1; i < json_array_size(groups); i++) {
        struct demand other = demand_for(key, report, json_array_get(groups, i));
        agree &= strcmp(first.words, other.words) == 0 && first.known == other.known;
    }
    if (agree)
        write_line(stream, "", key, report, json_array_get(groups, 0));
    for (size_t i = 0; !agree && i < json_array_size(groups); i++)
        write_for_cpus(stream, key, report, json_array_get(groups, i));
}

static void write_map(FILE *stream, const char *map, const char *heading, const json_t *report)
{
    const struct member *member = key_member(map);
    fprintf(stream, "\n# %s\n", heading);
    for (size_t i = 0; i < member->count; i++) {
        char key[KEY_SIZE];
        snprintf(key, sizeof(key), "%s.%s", map, member->names[i]);
        if (key_is_for_groups(key))
            write_for_groups(stream, key, report);
        else
            write_line(stream, "", key, report, NULL);
        snprintf(key, sizeof(key), "%s.%s.reason", map, member_key(member, i));
        if (key_member(key) != NULL)
            write_for_groups(stream, key, report);
    }
}

/* Only those whose register answers, since hiding a broken feature is an improvement. */
static void write_features(FILE *stream, const json_t *report)
{
    const struct member *features = key_member("features");
    for (size_t i = 0; member_key(features, i) != NULL; i++) {
        char key[KEY_SIZE];
        snprintf(key, sizeof(key), "features.%s.reachable", member_key(features, i));
        write_for_groups(stream, key, report);
    }
}

static bool is_undecided_somewhere(enum rule_id rule, const json_t *report)
{
    size_t index;
    json_t *group;

    json_array_foreach (json_object_get(report, "groups"), index, group) {
        if (value_is_string(json_object_get(json_object_get(group, "rules"), rule_names[rule]),
                            rule_state_names[RULE_STATE_UNDECIDED]))
            return true;
    }
    return false;
}

/* A rule that is only recorded promises nothing. */
static void write_rules(FILE *stream, const json_t *report)
{
    const json_t *first_group = json_array_get(json_object_get(report, "groups"), 0);
    if (json_object_get(first_group, "rules") == NULL)
        return;
    fputs("\n# The rules of the architecture\n", stream);
    bool any_undecided = false;
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        char key[KEY_SIZE];
        snprintf(key, sizeof(key), "rules.%s", rule_names[rule]);
        if ((rule_rows[rule].standing & STANDING_RECORDED) != 0)
            continue;
        write_for_groups(stream, key, report);
        any_undecided |= is_undecided_somewhere(rule, report);
    }
    /* An undecided rule has no line of its own, so only the total can show that it broke. */
    if (any_undecided && !report_leaves_rules_out(report))
        fprintf(stream, "unexpected_deviations <= %lld\n",
                json_integer_value(json_object_get(report, "unexpected_deviations")));
}

static bool has_counters(const json_t *report)
{
    return report_verdict_is(report, VERDICT_WORKING) ||
           report_verdict_is(report, VERDICT_DEGRADED);
}

static void write_cpus(FILE *stream, const json_t *report)
{
    const json_t *cpus = json_object_get(report, "cpus");
    fprintf(stream, "cpus.probed >= %lld\n", json_integer_value(json_object_get(cpus, "probed")));
    if (json_equal(json_object_get(cpus, "probed"), json_object_get(cpus, "present")))
        fputs("cpus.probed = cpus.present\n", stream);
}

/* Without these, a fault that no single check reports could join the known ones unnoticed. */
static void write_findings(FILE *stream, const json_t *report)
{
    size_t count = json_array_size(json_object_get(report, "findings"));
    if (count == 0 || !findings_are_complete(report))
        return;
    fprintf(stream, "\n# It may lose a fault, but not gain one\nfindings.count <= %zu\n", count);
}

static size_t write_blocked(FILE *stream, const json_t *report)
{
    const char *id;
    json_t *unused;
    json_t *ids = allocated(json_object());
    report_find_blocked(report, ids);
    size_t count = json_object_size(ids);
    if (count > 0)
        fputs("\n# NOT MET: a finding kept these checks from running, so a new defect could hide\n"
              "# behind it. Fix the finding, or delete these lines to accept that.\n",
              stream);
    json_object_foreach (ids, id, unused) {
        json_t *printable = value_printable("%s", id);
        fprintf(stream, "checks.%s = pass | limit\n", json_string_value(printable));
        json_decref(printable);
    }
    json_decref(ids);
    return count;
}

size_t expectations_write(FILE *stream, const json_t *report)
{
    fputs("# For `pmuprobe check --expect`. It fails only if something gets worse.\n"
          "# Delete what you do not promise.\n",
          stream);
    if (json_is_true(json_object_get(report, "truncated")))
        fputs("# The report was truncated: pmuprobe.json may give more.\n", stream);
    write_line(stream, "", "verdict", report, NULL);
    fprintf(stream, "arch = %s\n", value_text(report, "arch"));
    write_cpus(stream, report);
    /* Whatever such a machine shows once it has counters is an improvement. */
    if (!has_counters(report))
        return 0;
    write_line(stream, "", "linux.driver", report, NULL);
    write_findings(stream, report);

    fputs("\n# What is advertised, and how many counters really count\n", stream);
    for (size_t i = 0; i < COUNT_OF(counter_keys); i++)
        write_for_groups(stream, counter_keys[i], report);
    write_features(stream, report);
    write_map(stream, "checks", "The checks that ran", report);
    write_rules(stream, report);
    write_map(stream, "events", "The events that count", report);
    write_map(stream, "tools", "Tools", report);
    return report_verdict_is(report, VERDICT_DEGRADED) ? write_blocked(stream, report) : 0;
}
