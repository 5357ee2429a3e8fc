/** Confluent's wire format puts a zero byte and a big-endian int32 schema id before the body. */
export const FRAME_SIZE = 5

/** Whether the bytes start as Confluent's wire format does. */
export function isFramed(bytes: Uint8Array): boolean {
  return bytes.length >= FRAME_SIZE && bytes[0] === 0
}

/** Returns the error hint for framed bytes that were passed to a plain serde. */
export function getFramingHint(serde: string): string {
  return `they are in Schema Registry's wire format; use SchemaRegistrySerdes.${serde} from millrace/serdes/schema-registry`
}
