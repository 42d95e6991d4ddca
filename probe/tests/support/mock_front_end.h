/* A front end for the host: run_probe() on modelled x86 CPUs, with ACPI, SMBIOS and a 16550. */
#pragma once

#include "probe/run/run.h"
#include "probe/tests/support/x86_machine.h"

struct mock_front_end {
    /* What a test sets before the run. */
    struct x86_machine *machine; /* four CPUs, as the sample MADT lists; it gets the report */
    const char *options_file, *command_line;
    bool has_smbios; /* the sample, which says "virtual machine" and pmuprobe.then=poweroff */
    bool has_spcr;
    bool console_is_only_a_screen;
    bool file_fails, reset_fails;
    bool uart_is_stuck, cpus_never_stop;
    bool clock_ignores_delays; /* as on a CPU without a timer */
    uint32_t stated_ticks_per_ms;
    /* These arrive one on each tick. The UART gets them if the console is only a screen. */
    const char *keys;
    const char *keys_typed_early;

    /* What happened. The events are words such as "store", each followed by a space. */
    struct text screen, uart, events;
    size_t screen_length_at_store;
    unsigned ticks, uart_accesses;
    uint64_t ticks_per_ms;          /* the rate that the run settled on */
    uint64_t microseconds_to_leave; /* from the result to the reset */
};

/* Its texts last until the next run. A reset that succeeds gives THEN_POWEROFF or THEN_REBOOT. */
enum then mock_run(struct mock_front_end *front);
