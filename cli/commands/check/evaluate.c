/* Holds a report to one expectation. Only what was tested, and is still in the report, can pass. */
#include <string.h>

#include "cli/commands/check/expectations.h"
#include "cli/commands/check/measured.h"
#include "cli/report/coverage.h"
#include "cli/report/value.h"

/* The longest value is a list of CPUs, every other one. */
#define SPELT_SIZE (MAX_CPUS * sizeof("4095"))

static bool compare_numbers(enum comparison comparison, uint64_t found, uint64_t given)
{
    switch (comparison) {
    case COMPARE_AT_LEAST:
        return found >= given;
    case COMPARE_AT_MOST:
        return found <= given;
    case COMPARE_ABOVE:
        return found > given;
    case COMPARE_BELOW:
        return found < given;
    default:
        return found == given;
    }
}

static bool list_has(const json_t *list, const char *choice)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (value_is_string(json_array_get(list, i), choice))
            return true;
    }
    return false;
}

static bool matches(enum comparison comparison, const json_t *value, const char *spelt,
                    const char *choice)
{
    uint64_t found;
    uint64_t given;
    if (comparison == COMPARE_CONTAINS)
        return json_is_array(value) ? list_has(value, choice) : strstr(spelt, choice) != NULL;
    if (value_as_number(value, &found) && number_parse(choice, &given))
        return compare_numbers(comparison, found, given);
    return comparison < COMPARE_CONTAINS && strcmp(spelt, choice) == 0;
}

/* `other` is the value of the expectation's second key, or NULL. */
static bool value_meets(const struct expectation *expectation, const json_t *value,
                        const json_t *other, struct text *found)
{
    char spelt[SPELT_SIZE];
    struct text text = TEXT_IN(spelt);
    value_format(&text, value);
    text_add(found, text.length > 0 ? spelt : "\"\"");

    bool any = false;
    for (size_t i = 0; i < json_array_size(expectation->choices); i++) {
        const char *choice = json_string_value(json_array_get(expectation->choices, i));
        any |= matches(expectation->comparison, value, spelt, choice);
    }
    if (other != NULL) {
        char choice[SPELT_SIZE];
        text = TEXT_IN(choice);
        value_format(&text, other);
        text_format(found, " against %s", text.length > 0 ? choice : "\"\"");
        any = matches(expectation->comparison, value, spelt, choice);
    }
    return any != (expectation->comparison == COMPARE_DIFFERENT);
}

/* "Not hidden" is a claim too. What is unknown meets only an expectation that spells it out. */
static bool is_undecided(const struct expectation *expectation, const struct lookup *lookup,
                         const json_t *report, struct text *found)
{
    bool negated = expectation->comparison == COMPARE_DIFFERENT;
    bool spelt_out = expectation->comparison == COMPARE_EQUAL && expectation->other_key[0] == '\0';

    if (!spelt_out && lookup->result != NULL && !check_has_result(lookup->result))
        text_format(found, "that it could not test (%s)", value_text(lookup->result, "reason"));
    else if (negated && report_verdict_is(report, VERDICT_UNKNOWN))
        text_add(found, "that the verdict is unknown");
    else if (!spelt_out && is_unknown(lookup->value))
        text_add(found, "that it is unknown");
    else
        return false;
    return true;
}

/* Whether the key has a value to go by. The caller releases lookup->value either way. */
static bool look_up(const struct expectation *expectation, const char *key, const json_t *report,
                    const json_t *group, struct lookup *lookup, struct text *found)
{
    *lookup = key_look_up(key, report, group);
    if (!is_unmeasured(key, lookup, report, found) &&
        !is_undecided(expectation, lookup, report, found))
        return true;
    if (expectation->other_key[0] != '\0')
        text_format(found, " (%s)", key);
    return false;
}

/* What is expected of a check's reason is expected of each way in which it failed. */
static bool further_reasons_meet(const struct expectation *expectation, const json_t *check,
                                 const json_t *other, struct text *found)
{
    bool met = true;
    for (size_t i = 1; check_part(check, i) != NULL; i++) {
        text_add(found, ", ");
        met &=
            value_meets(expectation, json_object_get(check_part(check, i), "reason"), other, found);
    }
    return met;
}

static bool is_met_in(const struct expectation *expectation, const json_t *report,
                      const json_t *group, struct text *found)
{
    struct lookup lookup;
    struct lookup other = {0};
    bool tested = look_up(expectation, expectation->key, report, group, &lookup, found) &&
                  (expectation->other_key[0] == '\0' ||
                   look_up(expectation, expectation->other_key, report, group, &other, found));
    bool met = tested && value_meets(expectation, lookup.value, other.value, found);
    if (tested && lookup.value == json_object_get(lookup.result, "reason")) {
        met &= further_reasons_meet(expectation, lookup.result, other.value, found);
    } else if (tested && !met && other.value == NULL &&
               lookup.value == json_object_get(lookup.result, "result")) {
        text_add(found, " (");
        check_add_reasons(found, lookup.result, ", ");
        text_add(found, ")");
    }
    json_decref(lookup.value);
    json_decref(other.value);
    return met;
}

/* With `cpus`, only the groups that have any of those vCPUs must meet it. */
static bool is_met_by_groups(const struct expectation *expectation, const json_t *report,
                             const struct cpu_set *cpus, struct text *found)
{
    const json_t *groups = json_object_get(report, "groups");
    const struct text before = *found;
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        if (cpus != NULL && group_count_among(group, cpus) == 0)
            continue;
        *found = before;
        found->data[found->length] = '\0';
        if (is_met_in(expectation, report, group, found))
            continue;
        if (json_array_size(groups) > 1)
            text_format(found, " on CPU %s", value_text(group, "cpus"));
        return false;
    }
    return true;
}

static bool describes_all(const json_t *report, const struct cpu_set *cpus)
{
    const json_t *groups = json_object_get(report, "groups");
    unsigned described = 0;
    for (size_t i = 0; i < json_array_size(groups); i++)
        described += group_count_among(json_array_get(groups, i), cpus);
    return described >= cpu_set_count(cpus);
}

bool expectation_is_met(const struct expectation *expectation, const json_t *report,
                        struct text *found)
{
    struct cpu_set cpus;
    if (key_names_cpus(expectation->key, &cpus)) {
        if (describes_all(report, &cpus))
            return is_met_by_groups(expectation, report, &cpus, found);
        text_add(found, "that the report does not describe every CPU that the key names");
        return false;
    }
    if (!key_is_for_groups(expectation->key) && !key_is_for_groups(expectation->other_key))
        return is_met_in(expectation, report, NULL, found);
    if (!groups_are_complete(report)) {
        text_add(found, "that the report lacks the detail of some CPUs");
        return false;
    }
    if (json_array_size(json_object_get(report, "groups")) == 0) {
        text_add(found, "that no CPU was probed");
        return false;
    }
    return is_met_by_groups(expectation, report, NULL, found);
}

bool expectation_finds_member(const struct expectation *expectation, const json_t *report)
{
    const json_t *first_group = json_array_get(json_object_get(report, "groups"), 0);
    json_t *value = key_look_up(expectation->key, report, first_group).value;
    bool found = value != NULL;
    json_decref(value);
    return found;
}
