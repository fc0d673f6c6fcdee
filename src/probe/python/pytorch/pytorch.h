/* Runs this folder's Python in the program's interpreter. */
#pragma once

#define PYTORCH_MODULE "tutti_pytorch"

void pytorch_start(void);
void pytorch_stop(void);
