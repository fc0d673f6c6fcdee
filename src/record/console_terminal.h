/* A pseudo-terminal that stands in for the user's. It changes no byte, and leaves that to the real
 * one. Its master is in packet mode: each read begins with a byte, which is 0 before data. */
#pragma once

#include <stdbool.h>

/* Gives the master, then the program's end. False with errno set. */
bool stand_in_open(int terminal, int ends[2]);
/* True if the size had changed. */
bool stand_in_take_size(int master, int terminal);
/* For programs such as those of curses, which set the keyboard's modes through their output. */
void stand_in_pass_modes(int master, int terminal);
