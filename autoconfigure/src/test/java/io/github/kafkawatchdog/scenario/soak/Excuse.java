package io.github.kafkawatchdog.scenario.soak;

/** Why a record may be handled again. */
enum Excuse {
    /** Its member was killed. */
    KILLED,
    /** Its member was evicted, or the partition moved during a call that was kept alive. */
    LOST,
    /** Its batch failed, and was retried whole. */
    RETRIED,
    /** Its partition was revoked while its batch was being retried whole. */
    REVOKED_IN_RETRY,
    NONE
}
