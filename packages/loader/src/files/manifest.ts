// The JSON keys in this file are a stored format, independent of the field names of `Marker` and `Manifest`.

/** A staged range, as Kafka's offset metadata describes it. */
export interface Marker {
  /** `<first offset>-<end offset>-<random>`: names the staging directory, the manifest and the published files. */
  readonly attempt: string
  readonly endOffset: number
  readonly endWatermark: number
  readonly fileCount: number
}

/** The contents of a manifest or receipt file. */
export interface Manifest {
  readonly marker: Marker
  /** The target of each staged file, relative to the topic's directory. */
  readonly targets: readonly string[]
  readonly topicId?: string | undefined
}

/** Matches `Marker.attempt`, and captures its first offset and end offset. */
export const ATTEMPT_PATTERN: RegExp = /^(\d{16})-(\d{16})-[0-9a-f]{16}$/

/** Encodes a marker as a JSON value. */
export function encodeMarker(marker: Marker): unknown {
  return {
    attempt: marker.attempt,
    endOffset: marker.endOffset,
    endWatermark: marker.endWatermark,
    fileCount: marker.fileCount,
  }
}

/** Returns undefined if `json` is not a valid marker. `attempt` is validated because it becomes part of paths. */
export function decodeMarker(json: unknown): Marker | undefined {
  const { attempt, endOffset, endWatermark, fileCount } = Object(json)
  const isValid = ATTEMPT_PATTERN.test(attempt) && [endOffset, endWatermark, fileCount].every(Number.isSafeInteger)
  return isValid ? { attempt, endOffset, endWatermark, fileCount } : undefined
}

/** Encodes a manifest as JSON text. */
export function encodeManifest(manifest: Manifest): string {
  return JSON.stringify({ marker: encodeMarker(manifest.marker), targets: manifest.targets, topicId: manifest.topicId })
}

/** Returns undefined if `text` is malformed, or if a target is outside the topic's directory. */
export function decodeManifest(text: string): Manifest | undefined {
  try {
    const stored = JSON.parse(text)
    const marker = decodeMarker(stored.marker)
    const hasTraversal = stored.targets.some((target: string) => target.split('/').includes('..'))
    return marker && !hasTraversal ? { marker, targets: stored.targets, topicId: stored.topicId } : undefined
  } catch {
    return undefined
  }
}
