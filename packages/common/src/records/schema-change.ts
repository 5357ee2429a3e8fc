/** How a new schema relates to an old one. */
export type SchemaChange =
  /** It reads the old bytes as they are, and writes the same ones. */
  | { readonly kind: 'same-bytes' }
  /** It reads the old bytes as they are, but may write other ones for the same value. */
  | { readonly kind: 'readable' }
  /** It reads the old bytes only with the old schema as the writer schema. */
  | { readonly kind: 'resolvable' }
  | { readonly kind: 'unreadable' | 'unparsable'; readonly reason: string }

/** Compares the `schema` fields of two serde descriptions with the same name. */
export type SchemaComparer = (before: any, after: any, usesRegistry: boolean) => SchemaChange

/** The comparer of each schema format. The serdes package adds its own when it loads, because core cannot import it. */
export const schemaComparers: Map<'JSON' | 'Avro' | 'Protobuf', SchemaComparer> = new Map()
