import type { DescMessage, MessageShape } from '@bufbuild/protobuf'
import type { Serde } from '#common'
import { requireOptions } from '../errors.ts'
import type { LossyOptions } from '../lossless.ts'
import type { SchemaRegistry } from '../schema-registry/schema-registry.ts'
import { MessageCodec } from './codec.ts'
import { summarizeMessages } from './describe.ts'
import { createRegistryProtobufSerde, type RegistryProtobufOptions } from './registry-protobuf.ts'

function plain<Desc extends DescMessage>(schema: Desc, options: LossyOptions = {}): Serde<MessageShape<Desc>> {
  requireOptions(options, ['lossy'], 'ProtobufSerdes.plain')
  const codec = new MessageCodec(schema, 'protobuf', options)
  return {
    serialize: (value) => codec.encode(value),
    deserialize: (bytes) => codec.decode(bytes) as MessageShape<Desc>,
    describe: () => ({ name: 'protobuf', schema: summarizeMessages([schema]) }),
  }
}

/** The members of `ProtobufSerdes`. */
export interface ProtobufSerdes {
  /**
   * Returns a serde for Protobuf's binary encoding, without any framing. Messages can nest at most 500 levels deep.
   *
   * @param schema The generated schema of the message.
   * @throws ConfigError if `options` is invalid.
   * @example
   * ```ts
   * import { TimestampSchema } from '@bufbuild/protobuf/wkt'
   * import { ProtobufSerdes } from 'millrace/serdes/protobuf'
   *
   * const instants = ProtobufSerdes.plain(TimestampSchema)
   * ```
   */
  plain<Desc extends DescMessage>(schema: Desc, options?: LossyOptions): Serde<MessageShape<Desc>>
  /**
   * Returns a serde for Protobuf in Confluent's wire format. The serde registers the message's file as a descriptor,
   * and each import as a reference under its path. It omits the files that the registry has built in:
   * `google/protobuf/`, `confluent/` and part of `google/type/`.
   *
   * @throws ConfigError if `options` is invalid.
   * @example
   * ```ts
   * import type { DescMessage } from '@bufbuild/protobuf'
   * import { ProtobufSerdes } from 'millrace/serdes/protobuf'
   * import { SchemaRegistryClient } from 'millrace/serdes/schema-registry'
   *
   * declare const OrderSchema: DescMessage // From the generated order_pb.ts
   *
   * const registry = new SchemaRegistryClient({ url: 'http://localhost:8081' })
   * const orders = ProtobufSerdes.registered(registry, { schema: OrderSchema })
   * ```
   */
  registered<Desc extends DescMessage>(
    registry: SchemaRegistry,
    options: RegistryProtobufOptions<Desc>,
  ): Serde<MessageShape<Desc>>
}

/** Serdes for the messages that `protoc-gen-es` generates. They need the package `@bufbuild/protobuf`. */
export const ProtobufSerdes: ProtobufSerdes = Object.freeze({ plain, registered: createRegistryProtobufSerde })
