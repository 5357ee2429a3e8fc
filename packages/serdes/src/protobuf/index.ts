import '../schema-comparers.ts'

export { ProtobufSerdes } from './protobuf-serdes.ts'
export type { RegistryProtobufOptions } from './registry-protobuf.ts'
