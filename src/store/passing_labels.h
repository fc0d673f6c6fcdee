/* Names such as "step 4711" would fill a spool in the end. So a label may be added as a passing
 * one, whose id its user keeps only until the next turn. It is shed with the rows of that time. */
#pragma once

#include "store/writer.h"

void passing_labels_begin(struct store_writer *writer);
/* With each label that is added. A label that is ever added as a lasting one stays so. */
void passing_labels_note(struct store_writer *writer, uint32_t id, bool is_passing);

bool passing_labels_are_many(const struct store_writer *writer);
/* The labels of open spans must first be noted as lasting. */
void passing_labels_turn(struct store_writer *writer, int64_t now);
/* About how much shedding would gain. */
uint64_t passing_labels_bytes(const struct store_writer *writer, int64_t before);
/* Rewrites the pages of those whose turn came before that time. */
void passing_labels_shed(struct store_writer *writer, int64_t before);
