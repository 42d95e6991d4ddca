#include "probe/run/run.h"

#include "probe/lib/memory.h"
#include "probe/run/clock.h"
#include "probe/run/console.h"
#include "probe/run/front_end.h"
#include "probe/run/menu.h"
#include "probe/run/native.h"
#include "probe/run/protect.h"
#include "probe/run/serial.h"
#include "probe/run/starter.h"

/* 64-bit FNV-1a. */
#define HASH_START UINT64_C(0xcbf29ce484222325)
#define HASH_PRIME UINT64_C(0x100000001b3)

/* What a run learns before it measures. */
struct groundwork {
    struct facts *facts;
    struct options *options;
    struct firmware_tables tables;
    struct machine *machine;
    struct serial_port serial;
};

static uint64_t hash_add(uint64_t hash, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)data)[i]) * HASH_PRIME;
    return hash;
}

/*
 * The id mixes the CPU's clock, the time and the front end's number, because each alone can be the
 * same in two runs. A VM that is restored from a snapshot repeats its clocks, for example.
 */
static void identify_run(struct facts *facts)
{
    facts->arch = native_arch;
    STRING_COPY(facts->version, PMUPROBE_VERSION);
    uint64_t clock = native_driver->clock();
    uint64_t number = front_identify(facts);
    uint64_t id = hash_add(HASH_START, &clock, sizeof(clock));
    id = hash_add(id, &number, sizeof(number));
    id = hash_add(id, facts->time, sizeof(facts->time));
    struct text text = TEXT_IN(facts->run_id);
    text_format(&text, "%016llx", (unsigned long long)id);
}

static const void *reach_identity_mapped(void *context, uint64_t address, size_t size)
{
    (void)context;
    if (address < PAGE_SIZE || address > UINTPTR_MAX - size)
        return NULL;
    return (const void *)(uintptr_t)address;
}

static void read_oem_string(void *context, const char *string)
{
    struct groundwork *known = context;
    options_read_oem_string(known->options, string, known->facts);
}

static void read_oem_strings(void *context)
{
    struct groundwork *known = context;
    tables_visit_oem_strings(&known->tables, read_oem_string, known);
}

static void read_tables(void *context)
{
    struct groundwork *known = context;
    tables_read(&known->tables, known->facts, known->machine, &known->serial);
}

/* If firmware's tables cause a fault, facts->crash says so and the machine is left empty. */
static void read_options_and_tables(struct groundwork *known)
{
    console_progress("options", TITLE_OF_OPTIONS);
    options_default(known->options);
    front_read_options_file(known->options, known->facts);
    front_find_tables(&known->tables);
    run_protected("oem-strings", read_oem_strings, known, known->facts);
    front_read_command_line(known->options, known->facts);

    console_progress("tables", TITLE_OF_TABLES);
    if (!run_protected("tables", read_tables, known, known->facts)) {
        memset(known->machine, 0, sizeof(*known->machine));
        known->serial.kind = SERIAL_NONE;
    }
}

static const struct run *measure(const struct groundwork *known)
{
    /* These are static because a CPU that answers after its time is up still reads them. */
    static const struct firmware_hooks hooks = {console_progress, front_pause_firmware,
                                                front_resume_firmware};
    static struct cpu_starter starter;
    static struct run run;
    run = (struct run){.driver = native_driver,
                       .options = known->options,
                       .machine = known->machine,
                       .tables = &known->facts->tables,
                       .ticks_per_ms = clock_find_rate(),
                       .has_virtual_pmu = platform_has_virtual_pmu,
                       .hypervisors = platform_hypervisors};
    front_begin_measuring(&run, native_find_confidential(&run, known->facts));
    starter_choose(&starter, &run, known->facts);
    probe_all_cpus(&(struct probe_host){&hooks, &starter, front_allocate}, &run, known->facts);
    front_finish_measuring();
    if (!starter_left_a_cpu_running())
        front_free_all();
    return &run;
}

/*
 * The report is stored before any result is shown, since that is when people and scripts stop a VM.
 * The JSON goes ahead of the summary, which would otherwise scroll out of sight.
 */
static void deliver(const struct report *report, const struct options *options)
{
    bool in_file = front_store_report(report, options);
    if (options->json == JSON_ON || (options->json == JSON_AUTO && !in_file))
        console_print_json(report);
    console_print(STYLE_PLAIN, "\n");
    console_new_page();
    render_summary(&console_sink, report);
    front_tell_of_stores();
    console_print(STYLE_PLAIN, RESULT_PREFIX "%s\n", verdict_names[report->judgement.verdict]);
}

enum then run_probe(struct report *report, struct options *options)
{
    static struct machine machine; /* too big for firmware's stack */
    struct facts *facts = &report->facts;
    struct groundwork known = {
        facts, options, {.memory.reach = reach_identity_mapped}, &machine, {0}};

    serial_start(!front_open_console());
    identify_run(facts);
    console_print(STYLE_PLAIN, "\npmuprobe %s" BANNER_WORDS ", run %s\n", facts->version,
                  facts->run_id);
    /* This precedes every risky step, so that a run that dies does not leave an old report. */
    front_forget_report(facts);
    read_options_and_tables(&known);
    serial_find_port(&known.serial, facts);

    const struct run *run = measure(&known);
    judge(facts, &report->judgement);
    deliver(report, options);
    return menu_leave(report, run);
}
