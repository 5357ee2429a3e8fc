import { createHash } from 'node:crypto'
import {
  closeSync,
  existsSync,
  fsyncSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { getErrorMessage, getTopicNameError } from '#common'
import type { MetadataEntry, StoreDefinition } from '#core/internal'
import { CommandError } from '../errors.ts'
import type { ProgressListener } from '../progress.ts'
import type { RecordFileSummary } from '../records/record-file.ts'

const FORMAT_VERSION = 1
const BLOCK_BYTES = 64 * 1024
/** The name of a savepoint's manifest, which is written last. */
export const MANIFEST_FILE = 'manifest.json'

/** One store of the saved topology. */
export interface SavedStore {
  readonly name: string
  readonly definition: StoreDefinition
  /** Whether each file has at most one record per key, and at most one tombstone. */
  readonly isCompacted?: boolean | undefined
  /** One for each task. Absent for a store without a changelog, which includes global and read-only stores. */
  readonly files?: readonly RecordFileSummary[] | undefined
}

/** The committed position of one input partition. */
export interface SavedOffset {
  readonly offset: number
  readonly metadata?: string | undefined
}

/** One input or repartition topic of the saved topology. */
export interface SavedInput {
  readonly topic: string
  readonly topicId: string
  readonly subtopology: number
  /** One for each partition. It is null where the partition had no start offset yet. */
  readonly offsets: readonly (SavedOffset | null)[]
  /** For a repartition topic, the unprocessed records of each partition. */
  readonly files?: readonly RecordFileSummary[] | undefined
}

/** The contents of `manifest.json`, without its version and checksum. */
export interface Manifest {
  readonly id: string
  readonly applicationId: string
  readonly createdAt: string
  readonly stores: readonly SavedStore[]
  readonly inputs: readonly SavedInput[]
  /** The entries of the metadata topic that a restore writes again. */
  readonly metadataEntries: readonly MetadataEntry[]
}

/** Returns the path of the file of a store's or a repartition topic's partition. */
export function getRecordFilePath(
  directory: string,
  owner: { name: string } | { topic: string },
  partition: number,
): string {
  const subdirectory = 'name' in owner ? join('stores', owner.name) : join('repartitions', owner.topic)
  return join(directory, subdirectory, `${partition}.records`)
}

function listFiles(directory: string, manifest: Manifest): (RecordFileSummary & { readonly path: string })[] {
  return [...manifest.stores, ...manifest.inputs].flatMap((owner) =>
    (owner.files ?? []).map((summary, partition) => ({
      ...summary,
      path: getRecordFilePath(directory, owner, partition),
    })),
  )
}

const computeChecksum = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex')

function createCorruptedError(path: string, reason: string): CommandError {
  return new CommandError('SAVEPOINT_CORRUPTED', `The savepoint cannot be used: ${path} ${reason}.`)
}

/** Writes the manifest atomically through a file in `temporaryDirectory`, which completes the savepoint. */
export function writeManifest(directory: string, temporaryDirectory: string, manifest: Manifest): void {
  const contents = { version: FORMAT_VERSION, ...manifest }
  const text = `${JSON.stringify({ ...contents, sha256: computeChecksum(contents) }, null, 2)}\n`
  const path = join(temporaryDirectory, MANIFEST_FILE)
  writeFileSync(path, text, { mode: 0o600, flush: true })
  renameSync(path, join(directory, MANIFEST_FILE))
  // Windows cannot sync a directory.
  if (process.platform === 'win32') return
  for (const subdirectory of new Set([
    ...listFiles(directory, manifest).map((file) => dirname(file.path)),
    directory,
  ])) {
    const descriptor = openSync(subdirectory, 'r')
    try {
      fsyncSync(descriptor)
    } finally {
      closeSync(descriptor)
    }
  }
}

function readManifest(directory: string): Manifest {
  const path = join(directory, MANIFEST_FILE)
  if (!existsSync(directory)) throw new CommandError('NOT_FOUND', `The directory ${directory} does not exist.`)
  if (!existsSync(path))
    throw createCorruptedError(path, 'is missing, so its creation did not finish or this is another directory')
  let parsed: (Manifest & { version: unknown; sha256: unknown }) | null
  try {
    parsed = JSON.parse(readFileSync(path, 'utf8'))
  } catch (error) {
    throw createCorruptedError(path, `cannot be read (${getErrorMessage(error)})`)
  }
  const { sha256, ...contents } = { ...parsed! }
  if (sha256 !== computeChecksum(contents)) throw createCorruptedError(path, 'does not match its checksum')
  if (contents.version !== FORMAT_VERSION)
    throw createCorruptedError(path, `has format version ${contents.version}, which needs a later release of Millrace`)
  // These names become paths.
  const names = [
    ...contents.stores.flatMap(({ name, files }) => (files ? name : [])),
    ...contents.inputs.map(({ topic }) => topic),
  ]
  if (names.some((name) => getTopicNameError(name)))
    throw createCorruptedError(path, 'has an invalid store or topic name')
  return contents
}

/** Yields a file's contents. Each block is valid until the next. */
function* readBlocks(path: string): Generator<Buffer> {
  const descriptor = openSync(path, 'r')
  try {
    const block = Buffer.allocUnsafe(BLOCK_BYTES)
    for (let length = readSync(descriptor, block); length > 0; length = readSync(descriptor, block))
      yield block.subarray(0, length)
  } finally {
    closeSync(descriptor)
  }
}

/** Reads a savepoint's manifest, and verifies its checksum and those of all files. Throws `SAVEPOINT_CORRUPTED`. */
export function loadSavepoint(directory: string, onProgress?: ProgressListener): Manifest {
  const manifest = readManifest(directory)
  const files = listFiles(directory, manifest)
  const total = files.reduce((sum, { bytes }) => sum + bytes, 0)
  let completed = 0
  for (const { path, bytes, sha256 } of files) {
    const size = statSync(path, { throwIfNoEntry: false })?.size
    if (size !== bytes)
      throw createCorruptedError(path, size === undefined ? 'is missing' : `has ${size} bytes instead of ${bytes}`)
    const hash = createHash('sha256')
    for (const block of readBlocks(path)) {
      hash.update(block)
      completed += block.length
      onProgress?.({ step: 'Verifying the savepoint', completed, total })
    }
    if (hash.digest('hex') !== sha256) throw createCorruptedError(path, 'does not match its checksum')
  }
  return manifest
}
