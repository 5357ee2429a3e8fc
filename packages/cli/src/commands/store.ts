import { requireCompleteRestore } from '#core/internal'
import { readAccessibleMetadataEntries } from '../cluster/metadata-entries.ts'
import { createNotFoundError } from '../errors.ts'
import { type Columns, createCellFormatter, createDecodedFields, Listing } from '../records/listing.ts'
import { StoreReader } from '../records/store-reader.ts'
import { createRowDecoders, decodeRow } from '../records/topic-decoders.ts'
import { quoteName } from '../text-format.ts'
import type { Command, Flags, Terminal } from './shared/command.ts'
import { ENTRY_COLUMNS, INSPECT_HELP, INSPECT_OPTIONS, RECORD_COLUMNS, runInspection } from './shared/inspect.ts'
import { parseFormatOption, parseIntegerOption } from './shared/options.ts'

const OPTIONS = { ...INSPECT_OPTIONS, partition: { type: 'string' } } as const
const SOURCE_HELP = 'It reads the changelog, so it shows what was last committed, and needs no instance.'
const COLUMNS: Columns = { PARTITION: ({ partition }) => partition, ...ENTRY_COLUMNS }

function withStore(
  [path, name]: readonly string[],
  flags: Flags,
  terminal: Terminal,
  callback: (store: StoreReader) => Promise<void>,
): Promise<number> {
  return runInspection(path!, flags, terminal, async (session, plan) => {
    const store = new StoreReader(session, plan, name!, terminal.warn)
    requireCompleteRestore(await readAccessibleMetadataEntries(session))
    await callback(store)
  })
}

/** `millrace store get` */
export const storeGetCommand: Command = {
  summary: "Show a key's entry, its windows, or its history",
  operands: ['MODULE', 'NAME', 'KEY'],
  options: { ...OPTIONS, history: { type: 'boolean' } },
  help: `${SOURCE_HELP}
KEY is text if the store's keys are, and else JSON, or 0x and the bytes in hex.

  --history                  every change of the key that the changelog still has
  --partition N              only this partition
${INSPECT_HELP}`,

  async run(operands, flags, terminal): Promise<number> {
    const selectedPartition = parseIntegerOption(flags, 'partition')
    const listing = new Listing(terminal, parseFormatOption(flags), flags.history ? RECORD_COLUMNS : COLUMNS)
    return withStore(operands, flags, terminal, async (store) => {
      const key = await store.serializeKey(operands[2]!)
      const decoders = createRowDecoders(store.plan, store.inspector)
      // A row is in the partition of the record that wrote it, whose key and partitioner are unknown here.
      for (const range of await store.fetchRanges(selectedPartition)) {
        const { partition } = range
        if (flags.history) {
          for await (const records of store.readRecords(range)) {
            for (const record of records) {
              const row = store.inspector.decodeRow(record)
              if (row?.key.equals(key))
                listing.add({ partition, offset: record.offset, ...(await decodeRow(decoders, row)) })
            }
          }
        } else
          for await (const row of store.readEntries(range, key))
            listing.add({ partition, ...(await decodeRow(decoders, row)) })
      }
      if (listing.count > 0) return listing.end('')
      const location = selectedPartition === undefined ? 'The store' : `Partition ${selectedPartition} of the store`
      throw createNotFoundError(`${location} ${quoteName(store.plan.name)} has no key ${quoteName(operands[2]!)}.`)
    })
  },
}

/** `millrace store scan` */
export const storeScanCommand: Command = {
  summary: "List a store's entries",
  operands: ['MODULE', 'NAME'],
  options: { ...OPTIONS, limit: { type: 'string' } },
  help: `${SOURCE_HELP}
One partition at a time passes through a temporary file.

  --partition N              only this partition
  --limit N                  stop after N entries
${INSPECT_HELP}`,

  async run(operands, flags, terminal): Promise<number> {
    const [selectedPartition, limit] = [parseIntegerOption(flags, 'partition'), parseIntegerOption(flags, 'limit', 1)]
    const listing = new Listing(terminal, parseFormatOption(flags), COLUMNS)
    return withStore(operands, flags, terminal, async (store) => {
      const decoders = createRowDecoders(store.plan, store.inspector)
      for (const range of await store.fetchRanges(selectedPartition)) {
        if (listing.count === limit) break
        for await (const row of store.readEntries(range)) {
          listing.add({ partition: range.partition, ...(await decodeRow(decoders, row)) })
          if (listing.count === limit) break
        }
      }
      listing.end('The store is empty.')
    })
  },
}

/** `millrace store stats` */
export const storeStatsCommand: Command = {
  summary: "Show the size of a store's partitions",
  operands: ['MODULE', 'NAME'],
  options: OPTIONS,
  help: `${SOURCE_HELP}
Bytes are those of keys and values. A restore has to read all of the changelog's offsets.

  --partition N              only this partition
${INSPECT_HELP}`,

  async run(operands, flags, terminal): Promise<number> {
    const selectedPartition = parseIntegerOption(flags, 'partition')
    const listing = new Listing(terminal, parseFormatOption(flags), {
      PARTITION: ({ partition }) => partition,
      ENTRIES: ({ entries }) => entries,
      BYTES: ({ bytes }) => bytes,
      'CHANGELOG OFFSETS': ({ changelogOffsets }) => changelogOffsets,
      'LARGEST ENTRY': ({ largest }) =>
        largest ? `${largest.bytes} bytes: ${createCellFormatter('key')(largest)}` : '-',
    })
    return withStore(operands, flags, terminal, async (store) => {
      const decoders = createRowDecoders(store.plan, store.inspector)
      for (const range of await store.fetchRanges(selectedPartition)) {
        let [entries, bytes] = [0, 0]
        let largestEntry: { key: Buffer; bytes: number } | undefined
        for await (const { key, value } of store.readEntries(range)) {
          const size = key.length + (value?.length ?? 0)
          entries++
          bytes += size
          if (size > (largestEntry?.bytes ?? -1)) largestEntry = { key, bytes: size }
        }
        const largest = largestEntry && {
          bytes: largestEntry.bytes,
          ...createDecodedFields('key', await decoders.key(largestEntry.key, undefined)),
        }
        listing.add({
          partition: range.partition,
          entries,
          bytes,
          changelogOffsets: Math.max(0, range.end - range.start),
          largest,
        })
      }
      listing.end('')
    })
  },
}
