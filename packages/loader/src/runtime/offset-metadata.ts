import type { CommittedOffset } from '#kafka'
import { LoaderError } from '../model/errors.ts'
import type { CommittedPosition } from '../model/sink.ts'

const FORMAT_VERSION = 1

/** Encodes `position` with the metadata `{"millraceLoader":1,"watermark":…,"topicId":…,"data":…}`. */
export function toCommittedOffset(position: CommittedPosition, topicId: string | undefined): CommittedOffset {
  const { topic, partition, offset, watermark, data } = position
  // The binding drops the last byte of metadata that the native driver has committed, so that byte is a space.
  const metadata = `${JSON.stringify({ millraceLoader: FORMAT_VERSION, watermark, topicId, data })} `
  return { topic, partition, offset, metadata }
}

/** Kafka deletes offsets with their topic, but an in-flight commit can apply to a recreated topic of that name. */
export function isFromDeletedTopic({ metadata }: CommittedOffset, currentId: string | undefined): boolean {
  const { topicId } = parseMetadata(metadata ?? '')
  return topicId !== undefined && currentId !== undefined && topicId !== currentId
}

/** Decodes a committed offset. Foreign metadata, as after an offset reset, yields no watermark and no data. */
export function toCommittedPosition({ topic, partition, offset, metadata }: CommittedOffset): CommittedPosition {
  const { millraceLoader: version, watermark, data } = parseMetadata(metadata ?? '')
  if (version === undefined) return { topic, partition, offset, watermark: -1 }
  if (version !== FORMAT_VERSION || typeof watermark !== 'number') {
    const message = 'The committed offset was written by a newer version of Millrace. Upgrade this instance.'
    throw new LoaderError('UNSUPPORTED_LOADER_FORMAT', message, { topic, partition, offset })
  }
  return { topic, partition, offset, watermark, ...(data === undefined ? {} : { data }) }
}

function parseMetadata(metadata: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(metadata))
  } catch {
    return {}
  }
}
