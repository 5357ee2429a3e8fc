import { resolve } from 'node:path'
import { Rules, type RulesOf } from '#common'
import { BatchingSink } from '../batching/batching-sink.ts'
import { checkOptions, resolveBatchLimits, SINK_RULES, type SinkOptions } from '../batching/options.ts'
import { LoaderError } from '../model/errors.ts'
import type { LoaderRecord, Sink } from '../model/sink.ts'
import { type FileFormat, jsonLines } from './formats.ts'
import type { FileItem } from './partition-files.ts'
import { createTimePathFormatter, encodeDirectoryPath, type TimeFolders } from './paths.ts'
import { FileStorage } from './storage.ts'

export { type AvroContainerOptions, avroContainer } from './avro-container.ts'
export { type FileFormat, jsonLines } from './formats.ts'
export type { TimeFolders } from './paths.ts'

/** The settings of `fileSink`. */
export interface FileSinkOptions<K, V> extends SinkOptions<K, V> {
  /** The target directory, which all instances of the group must share. Each topic gets a directory in it. */
  readonly directory: string
  /** The file format. Default `jsonLines()`. */
  readonly format?: FileFormat | undefined
  /**
   * Returns a record's entry, or null or undefined to skip it. By default the entry is the value, and a tombstone is a
   * bad record. `({ value }) => value` omits tombstones.
   */
  readonly toEntry?: ((record: LoaderRecord<K, V>) => unknown) | undefined
  /**
   * Selects a record's subdirectory: by its time, or as up to 8 nested names. Default `day`. Names are percent-encoded,
   * so they cannot escape `directory`. Files in subdirectories such as `US` and `us` get different names, because some
   * file systems ignore case.
   */
  readonly folders?: TimeFolders | ((record: LoaderRecord<K, V>, timeMs: number) => readonly string[]) | undefined
  /** Returns the time that selects the directory. Default: the record's timestamp. */
  readonly timeOf?: ((record: LoaderRecord<K, V>) => number) | undefined
}

const FILE_LIMITS = { maxRecords: 100_000, maxBytes: 32 * 2 ** 20, maxAgeMs: 60_000 }
const FORMAT_RULE = Rules.withMethods('a FileFormat with a plain extension, like jsonLines()', 'encode', 'assemble')

const RULES: RulesOf<FileSinkOptions<unknown, unknown>> = {
  ...SINK_RULES,
  directory: Rules.required(Rules.text),
  format: {
    expected: FORMAT_RULE.expected,
    accepts: (format) => FORMAT_RULE.accepts(format) && /^\w[\w.]{0,31}$/.test((format as FileFormat).extension ?? ''),
  },
  toEntry: Rules.callback,
  folders: Rules.either(Rules.oneOf('month', 'day', 'hour'), Rules.callback),
  timeOf: Rules.callback,
}

/**
 * Creates a sink that loads records into files. Each file appears atomically. Use each sink with only one loader.
 *
 * @throws ConfigError if `options` is invalid.
 * @example
 * ```ts
 * import { fileSink, jsonLines } from 'millrace/loader/files'
 *
 * const sink = fileSink({ directory: '/data/lake', format: jsonLines(), folders: 'day' })
 * ```
 */
export function fileSink<K = any, V = any>(options: FileSinkOptions<K, V>): Sink<K, V> {
  checkOptions(options, RULES)
  const { directory, format = jsonLines(), folders = 'day', toEntry, timeOf, batch, ...sinkOptions } = options
  const formatTimePath = createTimePathFormatter(typeof folders === 'string' ? folders : 'day')
  const toItem = (record: LoaderRecord<K, V>): FileItem | undefined => {
    if (!toEntry && record.value === null) {
      const hint = 'Set "toEntry" to return an entry for it, or to ({ value }) => value to omit it.'
      throw new LoaderError('INVALID_ROW', `The record is a tombstone, which has no value to write. ${hint}`)
    }
    const entry = toEntry ? toEntry(record) : record.value
    if (entry === null || entry === undefined) return undefined
    if (entry instanceof Promise) throw new LoaderError('INVALID_ROW', '"toEntry" must not return a promise.')
    const timeMs = timeOf ? timeOf(record) : record.timestamp
    const subdirectory =
      typeof folders === 'string' ? formatTimePath(timeMs) : encodeDirectoryPath(folders(record, timeMs))
    return { subdirectory, encoded: format.encode(entry) }
  }
  const storage = new FileStorage(resolve(directory), format)
  return new BatchingSink({ ...sinkOptions, storage, toItem, batch: resolveBatchLimits(batch, FILE_LIMITS) })
}
