// Checked by the compiler: an error is a record's failure, and never part of the stream's value type.
import { batched } from 'millrace'
import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'
import { expectTypeOf } from 'vitest'

const stream = new StreamsBuilder().stream('in', Serdes.string, Serdes.string, { dropNulls: 'both' })

stream
  .mapValuesBatched(async (values) => values.map((value) => (value ? value.length : new Error('empty'))), {
    maxSize: 9,
  })
  .foreach((_, value) => expectTypeOf(value).toEqualTypeOf<number>())

stream
  .mapValuesBatched((values) => values.map((name) => ({ name, message: name })), { maxSize: 9 })
  .foreach((_, value) => expectTypeOf(value).toEqualTypeOf<{ name: string; message: string }>())

// @ts-expect-error maxSize is required.
stream.mapValuesBatched((values) => values, { limit: 2 })

// @ts-expect-error The results must have the declared value type.
batched<string, string, string, number>({ maxSize: 9 }, (records) => records)
