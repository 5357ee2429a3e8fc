import { decodeOffsetMetadata } from '#core/internal'
import type { ProgressListener } from '../progress.ts'
import type { RecordFileSummary } from '../records/record-file.ts'
import { loadSavepoint, type Manifest } from './manifest.ts'

/** The size of a store's or a repartition topic's part of a savepoint. */
export interface SavedRecords {
  readonly partitionCount: number
  readonly recordCount: number
  readonly bytes: number
}

/** What a savepoint holds. */
export interface SavepointSummary {
  readonly id: string
  readonly applicationId: string
  /** In ISO 8601. */
  readonly createdAt: string
  readonly stores: readonly (SavedRecords & { readonly name: string; readonly kind: string })[]
  /** The stores with logging disabled, whose contents a savepoint cannot hold. */
  readonly unsavedStores: readonly string[]
  /** The records that were in the repartition topics, and not yet processed. */
  readonly repartitions: readonly (SavedRecords & { readonly topic: string })[]
  /** For each input partition, the next offset and the largest timestamp that was read, or -1. */
  readonly offsets: readonly {
    readonly topic: string
    readonly partition: number
    readonly offset: number
    readonly timeMs: number
  }[]
}

/** The options that all savepoint functions have. */
export interface SavepointOptions {
  readonly onProgress?: ProgressListener | undefined
}

function sumFiles(files: readonly RecordFileSummary[]): SavedRecords {
  return {
    partitionCount: files.length,
    recordCount: files.reduce((sum, { recordCount }) => sum + recordCount, 0),
    bytes: files.reduce((sum, { bytes }) => sum + bytes, 0),
  }
}

/** Summarizes a manifest. */
export function summarizeManifest({ id, applicationId, createdAt, stores, inputs }: Manifest): SavepointSummary {
  return {
    id,
    applicationId,
    createdAt,
    stores: stores.flatMap(({ name, definition, files }) =>
      files ? { name, kind: definition.description!.kind, ...sumFiles(files) } : [],
    ),
    unsavedStores: stores.flatMap(({ name, definition: { description }, files }) =>
      !files && description!.role === 'task' && description!.persistent ? name : [],
    ),
    repartitions: inputs.flatMap(({ topic, files }) => (files ? { topic, ...sumFiles(files) } : [])),
    offsets: inputs
      .filter(({ files }) => !files)
      .flatMap(({ topic, offsets }) =>
        offsets.flatMap((saved, partition) =>
          saved
            ? { topic, partition, offset: saved.offset, timeMs: decodeOffsetMetadata(saved.metadata).partitionTimeMs }
            : [],
        ),
      ),
  }
}

/**
 * Verifies the checksums of a savepoint, and returns what it holds. It needs no broker.
 *
 * @param directory - The directory that `createSavepoint` has written.
 * @throws `SAVEPOINT_CORRUPTED` if a file is missing, truncated or edited.
 * @example
 * ```ts
 * import { inspectSavepoint } from 'millrace/cli'
 *
 * console.log(inspectSavepoint('backups/monday').stores)
 * ```
 */
export function inspectSavepoint(directory: string, { onProgress }: SavepointOptions = {}): SavepointSummary {
  return summarizeManifest(loadSavepoint(directory, onProgress))
}
