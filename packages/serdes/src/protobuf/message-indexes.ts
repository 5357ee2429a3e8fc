import { fromBinary } from '@bufbuild/protobuf'
import { BinaryReader, BinaryWriter } from '@bufbuild/protobuf/wire'
import { type DescriptorProto, FileDescriptorProtoSchema } from '@bufbuild/protobuf/wkt'
import { getErrorMessage } from '#common'
import { createSerdeConfigError } from '../errors.ts'

// A schema id identifies a whole file. The *indexes* after it identify the message: its index among the file's
// messages, then among those nested in that one, and so on.

const BASE64 = /^[A-Za-z0-9+/]+=*$/
const TOKEN = /"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|[\w.]+|\S/g
const MAX_INDEXES = 100

/** A message of a file, or the file itself under its package's name. */
export interface MessageTree {
  readonly fullName: string
  readonly nested: MessageTree[]
  /** The path of a file's first `import public`. */
  readonly publicImport?: string | undefined
}

function addMessage(parent: MessageTree, name: string): MessageTree {
  const message = { fullName: parent.fullName ? `${parent.fullName}.${name}` : name, nested: [] }
  parent.nested.push(message)
  return message
}

function parseDescriptorTree(base64: string): MessageTree {
  const descriptor = fromBinary(FileDescriptorProtoSchema, Buffer.from(base64, 'base64'))
  const addAll = (parent: MessageTree, messages: readonly DescriptorProto[]): MessageTree => {
    // The file's text has no message for the entries of a map.
    for (const item of messages) if (!item.options?.mapEntry) addAll(addMessage(parent, item.name), item.nestedType)
    return parent
  }
  const publicImport = descriptor.dependency[descriptor.publicDependency[0] ?? -1]
  return addAll({ fullName: descriptor.package, nested: [], publicImport }, descriptor.messageType)
}

// Parses only names and braces, so that no syntax accepted by a registry can fail a task here.
function parseTextTree(text: string): MessageTree {
  const tokens = (text.match(TOKEN) ?? []).filter((token) => !/^\/[/*]/.test(token))
  let depth = 0
  const packageIndex = tokens.findIndex((token, index) => {
    depth += Number(token === '{') - Number(token === '}')
    return depth === 0 && token === 'package' && tokens[index + 2] === ';'
  })
  const publicImport = tokens
    .find((_, index) => tokens[index - 2] === 'import' && tokens[index - 1] === 'public')
    ?.slice(1, -1)
  const file: MessageTree = { fullName: packageIndex < 0 ? '' : tokens[packageIndex + 1]!, nested: [], publicImport }
  const open: (MessageTree | undefined)[] = [file]
  for (const [index, token] of tokens.entries()) {
    if (token === '}') open.pop()
    if (token !== '{') continue
    const parent = open.at(-1)
    open.push(parent && tokens[index - 2] === 'message' ? addMessage(parent, tokens[index - 1]!) : undefined)
  }
  return file
}

/** Parses the message tree of a registered file. `schema` is `.proto` text or a Base64 descriptor. */
export function parseMessageTree(schema: string): MessageTree {
  try {
    return BASE64.test(schema.trim()) ? parseDescriptorTree(schema) : parseTextTree(schema)
  } catch (error) {
    throw createSerdeConfigError(`The Protobuf schema is not valid: ${getErrorMessage(error)}`, error)
  }
}

function findMessagePath(fullName: string, { nested }: MessageTree): number[] | undefined {
  const index = nested.findIndex((item) => fullName === item.fullName || fullName.startsWith(`${item.fullName}.`))
  if (index < 0) return undefined
  const rest = nested[index]!.fullName === fullName ? [] : findMessagePath(fullName, nested[index]!)
  return rest && [index, ...rest]
}

/** The indexes of a message, if the file has it: their count, then each, as zigzag varints. */
export function writeIndexes(fullName: string, file: MessageTree): Uint8Array | undefined {
  const path = findMessagePath(fullName, file)
  if (path === undefined) return undefined
  // The commonest case, the file's first message, is a single zero.
  const numbers = path.length === 1 && path[0] === 0 ? [0] : [path.length, ...path]
  return numbers.reduce((writer, item) => writer.sint32(item), new BinaryWriter()).finish()
}

/** The message that the indexes at the start of `bytes` name, and their size. */
export function readIndexes(bytes: Buffer, file: MessageTree): { fullName: string; size: number } | undefined {
  if (bytes[0] === 0) return file.nested[0] && { fullName: file.nested[0].fullName, size: 1 }
  try {
    const reader = new BinaryReader(bytes)
    const count = reader.sint32()
    let message: MessageTree | undefined = count > 0 && count <= MAX_INDEXES ? file : undefined
    for (let read = 0; message !== undefined && read < count; read++) message = message.nested[reader.sint32()]
    return message && { fullName: message.fullName, size: reader.pos }
  } catch {
    return undefined
  }
}
