import { createHash } from 'node:crypto'
import { type DescFile, toBinary } from '@bufbuild/protobuf'
import { FileDescriptorProtoSchema } from '@bufbuild/protobuf/wkt'
import { createSerdeConfigError } from '../errors.ts'
import { getQualifier, qualifySubject } from '../schema-registry/contexts.ts'
import {
  type SchemaInfo,
  type SchemaReference,
  type SchemaRegistry,
  SchemaRegistryError,
} from '../schema-registry/schema-registry.ts'
import { awaitValue, type Steps } from '../schema-registry/steps.ts'
import { type MessageTree, parseMessageTree } from './message-indexes.ts'

/** Every registry has these files already. */
const BUILT_IN =
  /^(confluent|google\/protobuf)\/|^google\/type\/(calendar_period|color|date|datetime|dayofweek|expr|fraction|latlng|money|month|postal_address|quaternion|timeofday)\.proto$/

const MAX_IMPORT_DEPTH = 100

const getImports = (file: DescFile): DescFile[] => file.dependencies.filter(({ proto }) => !BUILT_IN.test(proto.name))

/** Encodes `file` as a Base64 descriptor, which is how Confluent's JavaScript, Go and .NET clients register it. */
export function encodeDescriptor(file: DescFile): string {
  return Buffer.from(toBinary(FileDescriptorProtoSchema, file.proto)).toString('base64')
}

/** Hashes `files` and their transitive imports. The digest changes whenever their schema ids may change. */
export function computeDigest(files: readonly DescFile[]): string {
  const allFiles = new Set(files)
  const hash = createHash('sha256')
  for (const file of allFiles) {
    hash.update(encodeDescriptor(file))
    for (const imported of getImports(file)) allFiles.add(imported)
  }
  return hash.digest('hex').slice(0, 16)
}

/** Returns the messages of a registered file. A file without messages stands for the file that it imports publicly. */
export function* loadMessageTree(
  registry: SchemaRegistry,
  info: SchemaInfo,
  subject: string,
  signal: AbortSignal | undefined,
  depth = 0,
): Steps<MessageTree> {
  const tree = parseMessageTree(info.schema)
  const reference = info.references?.find(({ name }) => name === tree.publicImport)
  if (tree.nested.length > 0 || !reference || depth >= MAX_IMPORT_DEPTH) return tree
  const importSubject = qualifySubject(reference.subject, getQualifier(info.subject ?? '') || getQualifier(subject))
  const version = reference.version === -1 ? 'latest' : reference.version
  const imported = yield* awaitValue(registry.schemaByVersion(importSubject, version, signal))
  if (imported) return yield* loadMessageTree(registry, imported, importSubject, signal, depth + 1)
  const message = `A schema refers to version ${version} of "${importSubject}", which is not registered. Register it.`
  throw new SchemaRegistryError('SCHEMA_NOT_REGISTERED', message)
}

/** Resolves a file's imports to schema references. As in Java, an import's subject is its path. */
export class ImportRegistrar {
  private readonly registry: SchemaRegistry
  private readonly versions = new Map<string, number>()

  constructor(registry: SchemaRegistry) {
    this.registry = registry
  }

  /** The file's schema, after its imports have been registered or looked up in the context of `subject`. */
  *resolveSchema(
    file: DescFile,
    subject: string,
    signal: AbortSignal | undefined,
    autoRegister: boolean,
  ): Steps<SchemaInfo> {
    const references: SchemaReference[] = []
    for (const imported of getImports(file)) {
      const { name } = imported.proto
      const importSubject = qualifySubject(name, getQualifier(subject))
      const version =
        this.versions.get(importSubject) ?? (yield* this.resolveVersion(imported, importSubject, signal, autoRegister))
      references.push({ name, subject: importSubject, version })
    }
    return { schemaType: 'PROTOBUF', schema: encodeDescriptor(file), references }
  }

  private *resolveVersion(
    file: DescFile,
    subject: string,
    signal: AbortSignal | undefined,
    autoRegister: boolean,
  ): Steps<number> {
    const { registry } = this
    if (!registry.versionOf)
      throw createSerdeConfigError('A Protobuf file with imports needs a registry with the method versionOf.')
    const info = yield* this.resolveSchema(file, subject, signal, autoRegister)
    if (autoRegister) yield* awaitValue(registry.register(subject, info, signal))
    const version = yield* awaitValue(registry.versionOf(subject, info, signal))
    if (version === null) {
      const message = `The subject "${subject}" does not have this version of the imported file. Register it, or set useLatestVersion.`
      throw new SchemaRegistryError('SCHEMA_NOT_REGISTERED', message)
    }
    this.versions.set(subject, version)
    return version
  }
}
