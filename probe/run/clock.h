/* The rate of the CPU's clock, as the front end's delays show it. */
#pragma once

#include "probe/measure/session.h"

/* Gives the ticks in a millisecond, which are at least 1. */
uint64_t clock_find_rate(void);

/* Waits by the CPU's clock, or by the front end's delay where that clock does not follow time. */
void clock_wait(const struct run *run, uint32_t microseconds);
