export type { ConfigFile } from './config/properties.ts'
export { readConfigFile } from './config/read-config.ts'
export type { UnmappedSetting } from './config/unmapped.ts'
export { CommandError } from './errors.ts'
export type { Progress, ProgressListener } from './progress.ts'
export { type CreatedSavepoint, type CreateSavepointOptions, createSavepoint } from './savepoints/create.ts'
export type { RecordKeyFunction, SplitOptions } from './savepoints/key-router.ts'
export { type RestoreReport, type RestoreSavepointOptions, restoreSavepoint } from './savepoints/restore.ts'
export type { RestorePlanOptions } from './savepoints/restore-plan.ts'
export {
  inspectSavepoint,
  type SavedRecords,
  type SavepointOptions,
  type SavepointSummary,
} from './savepoints/summary.ts'
export { exportStore } from './stores/export-store.ts'
export { type ImportPlan, importStore } from './stores/import-store.ts'
export { deleteStoreEntry, type EntryChange, putStoreEntry, type RepairOptions } from './stores/repair-store.ts'
export type { StoreOptions, StoreWriteOptions } from './stores/store-session.ts'
