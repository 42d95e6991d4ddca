#include "probe/run/clock.h"

#include "probe/measure/wait.h"
#include "probe/run/front_end.h"
#include "probe/run/native.h"

#define CALIBRATION_TRIES 3
#define CONFIRMATION_US   200

/* What calibration gives for a clock that stands still, or that only counts its own readings. */
#define RATE_OF_NO_CLOCK 1

/* A delay is never shorter than asked, so a rate that is measured with this is never too low. */
static uint64_t ticks_in_delay(unsigned microseconds)
{
    uint64_t start = native_driver->clock();
    front_delay(microseconds);
    return native_driver->clock() - start;
}

/*
 * Arm's CNTFRQ holds whatever firmware wrote there, so a delay must show it to within a quarter.
 * This finds a wrong value only where the front end does not take its delays from CNTFRQ as well.
 */
static bool is_confirmed(uint32_t stated)
{
    uint64_t seen = ticks_in_delay(CONFIRMATION_US) * (US_PER_MS / CONFIRMATION_US);
    return seen >= stated && seen - stated <= stated / 4;
}

uint64_t clock_find_rate(void)
{
    uint32_t stated = native_stated_ticks_per_ms();
    if (stated != 0 && is_confirmed(stated))
        return stated;
    uint64_t least = UINT64_MAX;
    for (unsigned i = 0; i < CALIBRATION_TRIES; i++) {
        uint64_t ticks = ticks_in_delay(US_PER_MS);
        least = ticks < least ? ticks : least;
    }
    return least > 0 ? least : RATE_OF_NO_CLOCK;
}

/* EDK2's Stall reads its timer without a pause, and a hypervisor may trap each of those reads. */
void clock_wait(const struct run *run, uint32_t microseconds)
{
    if (run->ticks_per_ms == RATE_OF_NO_CLOCK)
        front_delay(microseconds);
    else
        wait_for(run, microseconds);
}
