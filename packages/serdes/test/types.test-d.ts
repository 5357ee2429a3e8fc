import * as v from 'valibot'
import { expectTypeOf } from 'vitest'
import { z } from 'zod'
import type { Serde, Windowed } from '#common'
import { Serdes } from '../src/index.ts'
import { InMemorySchemaRegistry, SchemaRegistrySerdes } from '../src/schema-registry/index.ts'

const validator = z.object({ id: z.number() })

expectTypeOf(Serdes.json(validator)).toEqualTypeOf<Serde<{ id: number }>>()
expectTypeOf(Serdes.json(v.object({ id: v.number() }))).toEqualTypeOf<Serde<{ id: number }>>()
expectTypeOf(Serdes.json()).toEqualTypeOf<Serde<unknown>>()
expectTypeOf(Serdes.list(Serdes.bigint)).toEqualTypeOf<Serde<bigint[]>>()
expectTypeOf(Serdes.sessionWindowed(Serdes.string)).toEqualTypeOf<Serde<Windowed<string>>>()
expectTypeOf(SchemaRegistrySerdes.json(new InMemorySchemaRegistry(), { validator })).toEqualTypeOf<
  Serde<{ id: number }>
>()
