import * as jsonc from 'jsonc-parser'
import { createFileError } from '../errors.ts'
import { createLineCounter } from './text-file.ts'

const MAX_NESTING = 200

const PARSE_ERROR_MESSAGES: Readonly<Record<string, string>> = {
  InvalidSymbol: 'a word is neither a number, true, false nor null, and is not in straight double quotes',
  PropertyNameExpected: 'a name in double quotes is missing',
  ValueExpected: 'a value is missing',
  ColonExpected: 'a colon is missing',
  CommaExpected: 'a comma is missing',
  CloseBraceExpected: 'a "}" is missing',
  CloseBracketExpected: 'a "]" is missing',
  EndOfFileExpected: 'there is trailing text after the top-level value',
  UnexpectedEndOfString: 'a closing quote is missing',
  InvalidEscapeCharacter: 'a backslash must be written twice',
}

/** Parses JSON that may have comments and trailing commas. Errors give the line, but never its text: it may be secret. */
export function parseJson(file: string, text: string): unknown {
  const throwParseError = (offset: number, message: string): never => {
    throw createFileError(file, createLineCounter(text)(offset), message)
  }
  const keySetStack: Set<string>[] = []
  const enterContainer = (offset: number): void => {
    if (keySetStack.push(new Set()) > MAX_NESTING)
      throwParseError(offset, `the JSON is nested more than ${MAX_NESTING} deep.`)
  }
  const exitContainer = (): void => void keySetStack.pop()
  const visitor: jsonc.JSONVisitor = {
    onObjectBegin: enterContainer,
    onArrayBegin: enterContainer,
    onObjectEnd: exitContainer,
    onArrayEnd: exitContainer,
    onObjectProperty(name, offset): void {
      if (name === '__proto__') throwParseError(offset, 'the name "__proto__" is not allowed.')
      if (keySetStack.at(-1)!.has(name)) throwParseError(offset, 'this name appears twice in one object. Keep one.')
      keySetStack.at(-1)!.add(name)
    },
    onError(code, offset, length): void {
      if (text[offset] === '\u00a0')
        throwParseError(offset, 'this is not valid JSON: it has a no-break space (U+00A0).')
      const reason = PARSE_ERROR_MESSAGES[jsonc.printParseErrorCode(code)] ?? 'a value is malformed'
      const end = text.trimEnd().length
      if (keySetStack.length > 0 && offset + length >= end) throwParseError(end, 'the JSON is truncated.')
      throwParseError(offset, `this is not valid JSON: ${reason}.`)
    },
  }
  jsonc.visit(text, visitor, { allowTrailingComma: true })
  return jsonc.parse(text, [], { allowTrailingComma: true })
}
