export type { Windowed } from '#core'
export type { BranchedKStream } from './api/branched-kstream.ts'
export type {
  CogroupedKStream,
  SessionWindowedCogroupedKStream,
  TimeWindowedCogroupedKStream,
} from './api/cogrouped-streams.ts'
export { deduplicate } from './api/deduplicate.ts'
export type { GlobalKTable } from './api/global-ktable.ts'
export type {
  Aggregator,
  KGroupedStream,
  Merger,
  SessionWindowedKStream,
  TimeWindowedKStream,
} from './api/grouped-streams.ts'
export type { KGroupedTable } from './api/grouped-table.ts'
export type { KStream, StatefulHandler } from './api/kstream.ts'
export type { KTable } from './api/ktable.ts'
export type * from './api/options.ts'
export type { QueryableTable, ReadOnlyTable, StoreHost } from './api/queryable-table.ts'
export { StreamsBuilder } from './api/streams-builder.ts'
export type { StoreOptions, TableIndexOptions } from './graph/stores.ts'
export { type HeadersMerger, HeadersMergers } from './headers-mergers.ts'
export type { InlineProcessor, InlineSupplier } from './operators/inline-processor.ts'
export type { KeyState } from './operators/stateless.ts'
export { type CalendarOptions, CalendarWindows } from './windows/calendar-windows.ts'
export type { TimeWindow, Windows } from './windows/custom-windows.ts'
export { JoinWindows, SessionWindows, SlidingWindows, TimeWindows } from './windows/windows.ts'
