/** The maximum time that tasks process records before they yield to timers and sockets. */
export const TIME_SLICE_MS = 10

/** The maximum record count of one task in one time slice. */
export const MAX_RECORDS_PER_SLICE = 2000
