/* Samples that come at a steady rate, drawn as the calls that they suggest. */
#pragma once

#include "model/model.h"

#define FLAME_CHART_ROW "flame_chart"

/* Gives a track for the samples. It is not shown: its chart takes its place. */
uint32_t flame_chart_add_rows(struct model *model, uint32_t thread, const char *name);
/* Fills the charts of a sealed report. True if it added rows, which need another seal. */
bool flame_charts_draw(struct model *model);
