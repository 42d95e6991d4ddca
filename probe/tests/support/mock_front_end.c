#include "probe/tests/support/mock_front_end.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "probe/run/front_end.h"
#include "probe/run/native.h"
#include "probe/tests/support/table_image.h"

#define COM1 0x3f8

static struct mock_front_end *mock;
static jmp_buf after_reset;
static uint64_t ignored_ticks, time_of_result;
static bool firmware_is_paused;
static unsigned arrived_key;
static uint8_t uart_registers[8];
static void *allocations[64];
static size_t allocation_count;

static void assert_may_call_firmware(void)
{
    assert_false(firmware_is_paused);
    assert_false(mock->machine->cpus[0].protected);
}

static void note(const char *event)
{
    assert_may_call_firmware();
    text_format(&mock->events, "%s ", event);
}

static unsigned take_key(void)
{
    unsigned key = arrived_key;
    arrived_key = KEY_NONE;
    return key;
}

bool front_open_console(void)
{
    return !mock->console_is_only_a_screen;
}

void front_write(enum style style, bool for_programs, const char *string)
{
    assert_may_call_firmware();
    assert_in_range(strlen(string), 0, FRONT_WRITE_LIMIT);
    assert_true(style == STYLE_PLAIN || strchr(string, '\n') == NULL);
    if (!for_programs || !mock->console_is_only_a_screen)
        text_add(&mock->screen, string);
}

void front_clear_screen(void)
{
    text_add(&mock->screen, "\f");
}

unsigned front_rows(void)
{
    return 25;
}

unsigned front_read_key(void)
{
    if (mock->keys_typed_early != NULL && *mock->keys_typed_early != '\0')
        return (uint8_t)*mock->keys_typed_early++;
    return mock->console_is_only_a_screen ? KEY_NONE : take_key();
}

void front_delay(unsigned microseconds)
{
    assert_may_call_firmware();
    uint64_t ticks = (uint64_t)microseconds * X86_CPU_TICKS_PER_MS / 1000;
    *(mock->clock_ignores_delays ? &ignored_ticks : &mock->machine->cpus[0].pmu.now) += ticks;
}

static uint64_t true_microseconds(void)
{
    return (mock->machine->cpus[0].pmu.now + ignored_ticks) * 1000 / X86_CPU_TICKS_PER_MS;
}

void front_wait_for_tick(void)
{
    if (++mock->ticks > 60 * TICKS_PER_SECOND)
        fail_msg("The run still waits for a key after:\n%s", mock->screen.data);
    if (mock->keys != NULL && *mock->keys != '\0')
        arrived_key = (uint8_t)*mock->keys++;
}

void front_note_progress(void)
{
    assert_may_call_firmware();
}

void front_stop_watchdog(void)
{
    note("stop-watchdog");
    time_of_result = true_microseconds();
}

uint64_t front_identify(struct facts *facts)
{
    static uint64_t boots;
    STRING_COPY(facts->platform.firmware_vendor, "Mock");
    return boots++;
}

/* The samples' pointers are replaced, since the run takes an address as it is. */
void front_find_tables(struct firmware_tables *tables)
{
    static struct image acpi, smbios;
    sample_acpi_x86(&acpi);
    uintptr_t base = (uintptr_t)acpi.data;
    image_put(&acpi, 24, 8, base + SAMPLE_XSDT);
    image_put(&acpi, SAMPLE_XSDT + 36, 8, base + SAMPLE_FADT);
    image_put(&acpi, SAMPLE_XSDT + 44, 8, mock->has_spcr ? base + SAMPLE_SPCR : 0);
    image_put(&acpi, SAMPLE_XSDT + 52, 8, base + SAMPLE_MADT);
    tables->rsdp = base;

    sample_smbios(&smbios, 3);
    image_put(&smbios, 0x10, 8, (uintptr_t)smbios.data + SAMPLE_SMBIOS_TABLE);
    tables->smbios3 = mock->has_smbios ? (uintptr_t)smbios.data : 0;
}

void front_read_options_file(struct options *options, struct facts *facts)
{
    note("options-file");
    if (mock->options_file != NULL)
        options_read_file(options, mock->options_file, strlen(mock->options_file), facts);
}

void front_read_command_line(struct options *options, struct facts *facts)
{
    note("command-line");
    if (mock->command_line != NULL)
        options_read_load_options(options, mock->command_line, strlen(mock->command_line), facts);
}

void *front_allocate(size_t size)
{
    assert_in_range(allocation_count, 0, COUNT_OF(allocations) - 1);
    allocations[allocation_count] = calloc(1, size);
    return allocations[allocation_count++];
}

static void free_allocations(void)
{
    while (allocation_count > 0)
        free(allocations[--allocation_count]);
}

void front_free_all(void)
{
    note("free");
    free_allocations();
}

void front_begin_measuring(struct run *run, enum confidential confidential)
{
    (void)confidential;
    note("begin-measuring");
    mock->ticks_per_ms = run->ticks_per_ms;
}

void front_finish_measuring(void)
{
    note("finish-measuring");
}

void front_pause_firmware(void)
{
    assert_may_call_firmware();
    firmware_is_paused = true;
}

void front_resume_firmware(void)
{
    assert_true(firmware_is_paused);
    firmware_is_paused = false;
}

bool front_find_starter(struct cpu_starter *starter)
{
    (void)starter;
    return false;
}

void front_forget_report(struct facts *facts)
{
    (void)facts;
    note("forget");
}

bool front_store_report(const struct report *report, const struct options *options)
{
    (void)report, (void)options;
    note("store");
    mock->screen_length_at_store = mock->screen.length;
    return !mock->file_fails;
}

void front_tell_of_stores(void)
{
    note("tell");
}

void front_reset(enum then then)
{
    note(then == THEN_REBOOT ? "reboot" : "poweroff");
    mock->microseconds_to_leave = true_microseconds() - time_of_result;
    if (!mock->reset_fails)
        longjmp(after_reset, (int)then);
}

/* The rest stands in for probe/run/x86/. */

const enum arch native_arch = ARCH_X86_64;
const struct driver *const native_driver = &x86_driver;

enum confidential native_find_confidential(struct run *run, struct facts *facts)
{
    (void)run, (void)facts;
    return CONFIDENTIAL_NONE;
}

uint32_t native_stated_ticks_per_ms(void)
{
    return mock->stated_ticks_per_ms;
}

/* A 16550: register 0 is the data unless bit 7 of register 3 is set, and 5 is the status. */
uint8_t native_read_io(uint16_t address)
{
    assert_in_range(address, COM1, COM1 + 7);
    mock->uart_accesses++;
    if (address == COM1 + 5)
        return (mock->uart_is_stuck ? 0 : 0x20) | (arrived_key != KEY_NONE);
    return address == COM1 ? (uint8_t)take_key() : uart_registers[address - COM1];
}

void native_write_io(uint16_t address, uint8_t value)
{
    assert_in_range(address, COM1, COM1 + 7);
    mock->uart_accesses++;
    uart_registers[address - COM1] = value;
    if (address == COM1 && (uart_registers[3] & 0x80) == 0)
        text_add_char(&mock->uart, (char)value);
}

enum start_method wake_prepare(const struct run *run, struct facts *facts)
{
    (void)facts;
    return run->options->start_own ? START_OWN : START_NONE;
}

uint64_t wake_own_id(void)
{
    return 0;
}

bool wake_cpu(const struct run *run, uint64_t hardware_id, struct launch *launch)
{
    assert_int_equal(run->machine->cpus[launch->cpu].hardware_id, hardware_id);
    x86_cpu_select(&mock->machine->cpus[launch->cpu]);
    launch_run(launch);
    x86_cpu_select(&mock->machine->cpus[0]);
    return true;
}

bool wake_park(const struct run *run, uint64_t hardware_id, const struct launch *launch)
{
    (void)run, (void)hardware_id, (void)launch;
    return !mock->cpus_never_stop;
}

enum then mock_run(struct mock_front_end *front)
{
    static char screen[JSON_FULL_SIZE], uart[JSON_FULL_SIZE], events[256];
    mock = front;
    mock->screen = TEXT_IN(screen);
    mock->uart = TEXT_IN(uart);
    mock->events = TEXT_IN(events);
    arrived_key = KEY_NONE;
    free_allocations();
    x86_cpu_select(&mock->machine->cpus[0]);
    switch (setjmp(after_reset)) {
    case THEN_POWEROFF:
        return THEN_POWEROFF;
    case THEN_REBOOT:
        return THEN_REBOOT;
    default:
        return run_probe(&mock->machine->report, &mock->machine->options);
    }
}
