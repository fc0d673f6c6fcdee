/* The rows of network cards: one for each, with a counter under it for each rate. */
#pragma once

#define NIC_ROW "nic"
#define NIC_RECEIVED "Receive speed" /* these two are in bytes a second */
#define NIC_SENT "Send speed"
#define META_NIC_FREQUENCY "nic_frequency" /* the readings a second that were achieved */
