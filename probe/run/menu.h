/* What follows the result line: the countdown, the menu that a key opens, and leaving. */
#pragma once

#include "probe/judge/judgement.h"
#include "probe/measure/session.h"

/* Does what `then` or the user asks. It returns only THEN_CONTINUE and THEN_CHAIN. */
enum then menu_leave(const struct report *report, const struct run *run);
