/** A parsed Avro type. `kind` determines which members are set. */
export interface AvroType {
  /** The specification's name for it, such as `long`, `record` or `union`. */
  readonly kind: string
  /** The full name of a record, an enum or a fixed. */
  readonly name?: string | undefined
  /** Full names. */
  readonly aliases: readonly string[]
  /** The name that identifies this type as a union branch in application values. */
  readonly branchName: string
  /** The name that identifies this type as a union branch in a datum. */
  readonly datumName: string
  /** The schema of a logical type. */
  readonly annotated?: Readonly<Record<string, any>> | undefined
  /** The schema's JSON object, with any custom attributes. */
  readonly attributes?: Readonly<Record<string, any>> | undefined
  readonly fields: readonly AvroField[]
  readonly branches: readonly AvroType[]
  /** The type of an array's items, or of a map's values. */
  readonly element?: AvroType
  readonly symbols: readonly string[]
  readonly defaultSymbol?: string | undefined
  readonly size?: number
}

export interface AvroField {
  readonly name: string
  readonly aliases: readonly string[]
  /** Its property in a datum. */
  readonly datumName: string
  readonly type: AvroType
  /** The default value from the schema, not validated. */
  readonly defaultJson: unknown
}

/** Returns the logical type's name, including the scale of a decimal. */
export function getLogicalTypeSignature({ annotated }: AvroType): string | undefined {
  return annotated?.logicalType === 'decimal' ? `decimal of scale ${annotated.scale ?? 0}` : annotated?.logicalType
}

/** Memoizes a compiler of record types. A recursive type gets a function that defers to the finished one. */
export function memoizeCompiler<F extends (a: any, b: any) => unknown>(
  cache: Map<object, F>,
  key: object,
  compile: () => F,
): F {
  const cached = cache.get(key)
  if (cached) return cached
  let compiled: F
  cache.set(key, ((a, b) => compiled(a, b)) as F)
  compiled = compile()
  cache.set(key, compiled)
  return compiled
}
