/* How any source describes communication between ranks, so that their reports can be joined.
 *
 * A member's part in a collective is a span of kind `collective`, from its arrival to its leaving.
 * One whose call returns at once has KEY_ASYNC, and leaves at an instant of kind `message`, within
 * the call that completes it.
 *
 * Either end of a message is a span of kind `message`, or an instant of that kind within one.
 * Ranks are the job's own. Numbers are below 2^53. */
#pragma once

#define KEY_COMMUNICATOR "communicator" /* a number that all its members have alike */
#define KEY_NEW_COMMUNICATOR "new_communicator" /* on the call that made this rank a member */
#define KEY_RANKS "ranks" /* how many members it has */
/* Counts from 0, in pauses too: a communicator's collectives, or the messages that have one
 * sender, receiver, communicator and tag. */
#define KEY_SEQUENCE "sequence"
#define KEY_GROUP "group" /* the same for all members of one collective: see wire/ranks.h */
#define KEY_ROOT "root"
#define KEY_ASYNC "async"

#define KEY_DESTINATION "destination" /* a send */
#define KEY_SENDER "sender" /* a receive */
#define KEY_TAG "tag"
/* On an instant that completes what an earlier call began: how long ago that was. A send is told
 * when it begins, and if its call does not wait (KEY_ASYNC), again so when it is complete. */
#define KEY_PENDING "pending_ns"

/* A source that knows only the ranks within a communicator gives these in their place. Its sends
 * have "Send" in their names. */
#define KEY_OWN_MEMBER "communicator_rank"
#define KEY_PEER_MEMBER "communicator_peer"

/* In `meta`. A process's rank is in its tracks. */
#define META_WORLD_SIZE "world_size"
#define META_JOB "job" /* any text that the ranks of one launch have alike */
#define META_RECORDED_RANKS "recorded_ranks" /* a list such as 0,4-7, if not all were asked for */
#define META_BOOT "boot_id"
#define META_AFFINITY "cpu_affinity." /* and a rank: the CPUs that it may run on, as a list */
#define META_DEVICE_IDENTITY "device_identity." /* and a device's track: its UUID */
