/* --hud and --hotkey: joins the overlay to a recording's captures. */
#pragma once

#include "record/capture/control.h"

/* NULL if neither is wanted, which the others take. */
struct hud *hud_open(struct capture *capture);
void hud_advance(struct hud *hud, struct capture *capture);
void hud_close(struct hud *hud, struct capture *capture);
