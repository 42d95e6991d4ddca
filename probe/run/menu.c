#include "probe/run/menu.h"

#include "probe/run/clock.h"
#include "probe/run/console.h"
#include "probe/run/front_end.h"

/*
 * The result line must leave the UART's FIFO before a reset, and 16 characters at 9,600 baud take
 * 17 ms. The rest is a margin, because clock_find_rate() accepts a rate that is a fifth too low.
 */
#define DRAIN_MICROSECONDS 21000

/* A prompt stays on the last line without a line end, so that the summary does not scroll. */
static void erase_prompt(void)
{
    console_print(STYLE_PLAIN, "\r%*s\r", CONSOLE_COLUMNS, "");
}

/* Counts down to the options' `then`. Returns the key that stopped it, or KEY_NONE. */
static unsigned count_down(const struct options *options)
{
    static const char *const actions[] = {
        [THEN_CONTINUE] = "Continuing",
        [THEN_POWEROFF] = "Powering off",
        [THEN_REBOOT] = "Rebooting",
        [THEN_CHAIN] = "Starting the loader",
    };
    unsigned seconds = options_countdown(options);
    unsigned key = KEY_NONE;
    if (seconds == 0)
        return key;
    console_discard_keys();
    for (; seconds > 0 && key == KEY_NONE; seconds--) {
        console_print(STYLE_PLAIN, "\r%s in %u s. Press any key to stop, or D for details. ",
                      actions[options->then], seconds);
        key = console_await_key();
    }
    erase_prompt();
    return key;
}

struct pager {
    unsigned lines;
    bool quit;
};

static void turn_page(struct pager *pager, const char *prompt)
{
    console_print(STYLE_STRONG, "%s", prompt);
    unsigned key = KEY_NONE;
    while (key == KEY_NONE)
        key = console_await_key();
    erase_prompt();
    console_new_page();
    pager->lines = 0;
    pager->quit = key == 'q' || key == KEY_ESCAPE;
}

static void write_paged(void *context, enum style style, const char *string)
{
    struct pager *pager = context;
    for (; *string != '\0'; string++) {
        if (pager->lines + 1 >= front_rows())
            turn_page(pager, "Press any key for more, or Q to go back. ");
        if (pager->quit)
            return;
        console_sink.write(console_sink.context, style, (const char[]){*string, '\0'});
        pager->lines += *string == '\n';
    }
}

static void show_details(const struct report *report)
{
    struct pager pager = {0};
    console_new_page();
    render_details(&(struct sink){write_paged, &pager}, report);
    if (!pager.quit)
        turn_page(&pager, "That is all. Press any key to go back. ");
    render_summary(&console_sink, report);
}

static unsigned ask_for_choice(void)
{
    console_print(STYLE_STRONG,
                  "Press D for details, P to power off, R to reboot or C to continue. ");
    unsigned key = KEY_NONE;
    while (key != 'd' && key != 'p' && key != 'r' && key != 'c')
        key = console_await_key();
    erase_prompt();
    return key;
}

/* Shows the details on request, until the user chooses how to leave. Never gives THEN_WAIT. */
static enum then ask(const struct report *report, const struct options *options)
{
    console_discard_keys();
    unsigned choice;
    while ((choice = ask_for_choice()) == 'd')
        show_details(report);
    if (choice == 'p')
        return THEN_POWEROFF;
    if (choice == 'r')
        return THEN_REBOOT;
    return options->then == THEN_CHAIN ? THEN_CHAIN : THEN_CONTINUE;
}

enum then menu_leave(const struct report *report, const struct run *run)
{
    const struct options *options = run->options;
    /* A person may read for longer than a watchdog allows, and a shell expects it to be off. */
    front_stop_watchdog();
    enum then then = options->then;
    unsigned key = then == THEN_WAIT ? KEY_OTHER : count_down(options);
    /* Any other key only stops the countdown, since "any key" must not reboot the machine. */
    if (key == 'd')
        show_details(report);
    if (key != KEY_NONE)
        then = ask(report, options);
    while (then == THEN_POWEROFF || then == THEN_REBOOT) {
        clock_wait(run, DRAIN_MICROSECONDS);
        front_reset(then);
        console_print(STYLE_BAD, "The firmware cannot %s this machine.\n",
                      then == THEN_REBOOT ? "reboot" : "power off");
        then = ask(report, options);
    }
    return then;
}
