/* A whole run, from the banner to leaving, under a front end that is not UEFI. */
#include <setjmp.h>
#include <string.h>

#include "probe/run/front_end.h"
#include "probe/tests/support/mock_front_end.h"

#include <cmocka.h>

static struct mock_front_end front;

static int set_up(void **state)
{
    (void)state;
    front = (struct mock_front_end){.machine = x86_machine_new(4, "intel-hidden"),
                                    .options_file = "then=poweroff"};
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    x86_machine_free(front.machine);
    return 0;
}

static unsigned times_in(const struct text *text, const char *words)
{
    unsigned times = 0;
    for (const char *at = text->data; (at = strstr(at, words)) != NULL; at++)
        times++;
    return times;
}

static void the_steps_come_in_order_and_storing_precedes_any_result(void **state)
{
    (void)state;
    front.command_line = "json=on";
    assert_int_equal(mock_run(&front), THEN_POWEROFF);
    assert_string_equal(front.events.data,
                        "forget options-file command-line begin-measuring finish-measuring free "
                        "store tell stop-watchdog poweroff ");
    const char *json = strstr(front.screen.data, JSON_BEGIN_MARKER);
    const char *summary = strstr(front.screen.data, "\f" HEADLINE_PREFIX);
    const char *result = strstr(front.screen.data, "\r\n" RESULT_PREFIX);
    assert_ptr_equal(json, front.screen.data + front.screen_length_at_store);
    assert_true(json < summary && summary < result);
    assert_string_equal(result, "\r\nPMUPROBE RESULT: hidden\r\n");
    assert_int_equal(times_in(&front.screen, "\n"), times_in(&front.screen, "\r\n"));
}

static void the_probe_starts_the_listed_cpus_and_finds_a_dead_one(void **state)
{
    (void)state;
    for (unsigned cpu = 0; cpu < 4; cpu++)
        assert_true(
            x86_cpu_init(&front.machine->cpus[cpu], cpu == 2 ? "intel-v2 frozen" : "intel-v2"));
    front.command_line = "start=own";
    mock_run(&front);
    const struct report *report = &front.machine->report;
    assert_int_equal(report->facts.cpus.start, START_OWN);
    assert_int_equal(report->facts.cpus.probed, 4);
    assert_int_equal(report->judgement.finding_count, 1);
    assert_string_equal(report->judgement.findings[0].cpus, "2");
    assert_int_equal(times_in(&front.screen, "PMUPROBE RESULT: degraded"), 1);
    x86_machine_assert_untouched(front.machine);
}

static void cpus_that_nothing_starts_are_still_counted(void **state)
{
    (void)state;
    mock_run(&front);
    assert_int_equal(front.machine->report.facts.cpus.present, 4);
    assert_int_equal(front.machine->report.facts.cpus.probed, 1);
}

static void two_runs_with_the_same_clocks_have_different_ids(void **state)
{
    mock_run(&front);
    char first[sizeof(front.machine->report.facts.run_id)];
    STRING_COPY(first, front.machine->report.facts.run_id);
    assert_int_equal(times_in(&front.screen, first), 1);
    tear_down(state);
    set_up(state);
    mock_run(&front);
    assert_string_not_equal(first, front.machine->report.facts.run_id);
}

static void smbios_overrides_the_file(void **state)
{
    (void)state;
    front.options_file = "then=reboot";
    front.has_smbios = true;
    assert_int_equal(mock_run(&front), THEN_POWEROFF);
}

static void the_command_line_overrides_smbios(void **state)
{
    (void)state;
    front.has_smbios = true;
    front.command_line = "then=reboot";
    assert_int_equal(mock_run(&front), THEN_REBOOT);
}

static void the_json_is_printed_unasked_only_when_no_file_has_it(void **state)
{
    mock_run(&front);
    assert_int_equal(times_in(&front.screen, JSON_BEGIN_MARKER), 0);
    tear_down(state);
    set_up(state);
    front.file_fails = true;
    mock_run(&front);
    assert_int_equal(times_in(&front.screen, JSON_BEGIN_MARKER), 1);
}

static void a_key_typed_before_the_countdown_does_not_stop_it(void **state)
{
    (void)state;
    front.options_file = "then=chain:/grub.efi\ntimeout=3";
    front.keys_typed_early = "pp";
    assert_int_equal(mock_run(&front), THEN_CHAIN);
    assert_int_equal(front.ticks, 3 * TICKS_PER_SECOND);
    assert_int_equal(times_in(&front.screen, "Starting the loader in"), 3);
}

static void a_key_stops_the_countdown_and_the_details_come_in_pages(void **state)
{
    (void)state;
    front.options_file = "timeout=9";
    front.keys = "xxDqR";
    assert_int_equal(mock_run(&front), THEN_REBOOT);
    assert_int_equal(times_in(&front.screen, "Continuing in"), 1);
    assert_int_equal(times_in(&front.screen, "Press any key for more"), 1);
    assert_int_equal(times_in(&front.screen, HEADLINE_PREFIX), 2);
    assert_int_equal(times_in(&front.screen, RESULT_PREFIX), 1);
}

static void one_press_of_d_during_the_countdown_shows_the_details(void **state)
{
    (void)state;
    front.options_file = "timeout=9";
    front.keys = "DqxR";
    assert_int_equal(mock_run(&front), THEN_REBOOT);
    assert_int_equal(times_in(&front.screen, "Press any key for more"), 1);
}

static void a_reset_that_fails_opens_the_menu(void **state)
{
    (void)state;
    front.reset_fails = true;
    front.keys = "rc";
    assert_int_equal(mock_run(&front), THEN_CONTINUE);
    assert_int_equal(times_in(&front.screen, "cannot power off this machine"), 1);
    assert_int_equal(times_in(&front.screen, "cannot reboot this machine"), 1);
}

static void a_stated_clock_rate_is_used_only_if_a_delay_confirms_it(void **state)
{
    enum {
        TRUE_RATE = X86_CPU_TICKS_PER_MS,
        NEAR_RATE = TRUE_RATE - TRUE_RATE / 10
    };
    static const struct {
        uint32_t stated, used;
    } cases[] = {{0, TRUE_RATE},
                 {NEAR_RATE, NEAR_RATE},
                 {TRUE_RATE / 2, TRUE_RATE},
                 {TRUE_RATE * 2, TRUE_RATE}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tear_down(state);
        set_up(state);
        front.stated_ticks_per_ms = cases[i].stated;
        mock_run(&front);
        assert_int_equal(front.ticks_per_ms, cases[i].used);
    }
}

static void the_result_has_time_to_leave_a_uart_before_the_reset(void **state)
{
    enum {
        FIFO_AT_9600_BAUD_US = 16 * 10 * 1000000 / 9600
    };
    static const struct {
        bool has_no_clock;
        uint32_t stated;
    } cases[] = {{false, 0}, {true, 0}, {false, X86_CPU_TICKS_PER_MS * 4 / 5}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tear_down(state);
        set_up(state);
        front.clock_ignores_delays = cases[i].has_no_clock;
        front.stated_ticks_per_ms = cases[i].stated;
        assert_int_equal(mock_run(&front), THEN_POWEROFF);
        assert_in_range(front.microseconds_to_leave, FIFO_AT_9600_BAUD_US,
                        2 * FIFO_AT_9600_BAUD_US);
    }
}

static void the_port_in_spcr_gets_every_line_and_gives_keys(void **state)
{
    (void)state;
    front.console_is_only_a_screen = front.has_spcr = true;
    front.options_file = "then=wait\njson=on";
    front.keys = "r";
    assert_int_equal(mock_run(&front), THEN_REBOOT);
    assert_memory_equal(front.uart.data, front.screen.data, front.screen_length_at_store);
    assert_int_equal(times_in(&front.uart, BANNER_WORDS), 1);
    assert_int_equal(times_in(&front.uart, JSON_BEGIN_MARKER), 1);
    assert_int_equal(times_in(&front.screen, JSON_BEGIN_MARKER), 0);
    assert_int_equal(times_in(&front.uart, RESULT_PREFIX), 1);
}

static void com1_is_used_in_a_vm(void **state)
{
    (void)state;
    front.console_is_only_a_screen = front.has_smbios = true;
    mock_run(&front);
    assert_int_equal(times_in(&front.uart, RESULT_PREFIX), 1);
}

static void com1_is_left_alone_where_nothing_says_vm(void **state)
{
    (void)state;
    front.console_is_only_a_screen = true;
    mock_run(&front);
    assert_int_equal(front.uart_accesses, 0);
}

static void the_uart_is_left_alone_when_the_console_reaches_it(void **state)
{
    (void)state;
    front.has_spcr = true;
    mock_run(&front);
    assert_int_equal(front.uart_accesses, 0);
}

static void a_stuck_uart_is_given_up_within_a_second(void **state)
{
    (void)state;
    front.console_is_only_a_screen = front.has_spcr = true;
    mock_run(&front);
    uint64_t usual = front.machine->cpus[0].pmu.now;
    tear_down(state);
    set_up(state);
    front.console_is_only_a_screen = front.has_spcr = front.uart_is_stuck = true;
    assert_int_equal(mock_run(&front), THEN_POWEROFF);
    assert_int_equal(front.uart.length, 0);
    assert_in_range((front.machine->cpus[0].pmu.now - usual) / X86_CPU_TICKS_PER_MS, 100, 1000);
}

static void memory_is_kept_for_a_cpu_that_may_still_run(void **state)
{
    (void)state;
    front.command_line = "start=own";
    front.cpus_never_stop = true;
    mock_run(&front);
    assert_int_equal(times_in(&front.events, "finish-measuring store"), 1);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(the_steps_come_in_order_and_storing_precedes_any_result),
        TEST(the_probe_starts_the_listed_cpus_and_finds_a_dead_one),
        TEST(cpus_that_nothing_starts_are_still_counted),
        TEST(two_runs_with_the_same_clocks_have_different_ids),
        TEST(smbios_overrides_the_file),
        TEST(the_command_line_overrides_smbios),
        TEST(the_json_is_printed_unasked_only_when_no_file_has_it),
        TEST(a_key_typed_before_the_countdown_does_not_stop_it),
        TEST(a_key_stops_the_countdown_and_the_details_come_in_pages),
        TEST(one_press_of_d_during_the_countdown_shows_the_details),
        TEST(a_reset_that_fails_opens_the_menu),
        TEST(a_stated_clock_rate_is_used_only_if_a_delay_confirms_it),
        TEST(the_result_has_time_to_leave_a_uart_before_the_reset),
        TEST(the_port_in_spcr_gets_every_line_and_gives_keys),
        TEST(com1_is_used_in_a_vm),
        TEST(com1_is_left_alone_where_nothing_says_vm),
        TEST(the_uart_is_left_alone_when_the_console_reaches_it),
        TEST(a_stuck_uart_is_given_up_within_a_second),
        /* This is last because the starter remembers such a CPU for the rest of the process. */
        TEST(memory_is_kept_for_a_cpu_that_may_still_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
