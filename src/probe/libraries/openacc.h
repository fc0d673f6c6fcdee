#pragma once

#include "probe/libraries/openacc_abi.h"

/* A runtime looks for this in each library that ACC_PROFLIB names. It is not exported, since it
 * would then hide that of a tool which the program is linked with. */
#define OPENACC_ENTRY_NAME "acc_register_library"

void openacc_register(openacc_registrar *add, openacc_registrar *remove, void *look_up);
