import type { Serde, Serializer } from '#common'
import type { SourceKeyAccess } from '#core/internal'
import { getWindowDepth } from '../formats/key-bytes.ts'
import type { SourceCall } from './sources.ts'

/** Returns the name of the serde inside all windowed serdes. */
function getInnerName(serde: Serializer<unknown> | Serde<unknown>): string | undefined {
  return serde.describe?.().name.replaceAll('>', '').split('<').slice(getWindowDepth(serde)).join('<')
}

/** Describes the keys of the source node that `readers` share. With several readers, a key is an array of their keys. */
export function createSourceKeyAccess(readers: readonly SourceCall[], topic: string): SourceKeyAccess {
  const getReaderKey = (key: any, index: number): unknown => (readers.length === 1 ? key : key[index])
  return {
    createConverter(serializer) {
      const identicalIndex = readers.findIndex(({ keySerde }) => keySerde === serializer)
      const similarIndex = readers.findIndex(({ keySerde }) => getInnerName(keySerde) === getInnerName(serializer))
      const index = identicalIndex >= 0 ? identicalIndex : Math.max(0, similarIndex)
      const addedWindows = getWindowDepth(serializer) - getWindowDepth(readers[index]!.keySerde)
      return (sourceKey) => {
        let key = getReaderKey(sourceKey, index)
        // A windowed key is partitioned by the key inside it, so the window is arbitrary.
        for (let level = 0; level < addedWindows; level++) key = { key, start: 0, end: 1 }
        return key
      }
    },
    isReplicated: (key, partitionCount) =>
      readers.some(({ options }, index) => {
        const selection = options.partitioner?.(topic, getReaderKey(key, index), null, partitionCount)
        return Array.isArray(selection) && selection.length > 1
      }),
  }
}
