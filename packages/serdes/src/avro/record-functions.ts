// One loop for all record types would look up each property by its name at run time, which costs more than encoding
// the value. V8 specializes a generated function for its record type. Field names enter the source only as JSON strings.
import type { ReadValue } from './read-value.ts'
import type { WriteValue } from './write-value.ts'

/** One read within a record. */
export interface FieldStep {
  /** Undefined if the reader schema does not have the field. */
  readonly name: string | undefined
  readonly read: ReadValue
}

/** Evaluates the function expression `source`, in which `functions` have the names `f0`, `f1` and so on. */
function generateFunction<F>(functions: readonly F[], source: string): F {
  const declarations = functions.map((_, index) => `const f${index} = functions[${index}];`).join('')
  return new Function('functions', `'use strict'; ${declarations} return ${source}`)(functions)
}

/** Creates a function that runs `steps` in order, and returns an object with the properties `fieldNames`. */
export function generateRecordReader(fieldNames: readonly string[], steps: readonly FieldStep[]): ReadValue {
  // Unless it is computed, the key __proto__ sets the object's prototype.
  const properties = fieldNames.map((name) => `${name === '__proto__' ? '["__proto__"]' : JSON.stringify(name)}: null`)
  const statements = steps.map(
    ({ name }, index) => `${name === undefined ? '' : `record[${JSON.stringify(name)}] = `}f${index}(input);`,
  )
  return generateFunction(
    steps.map(({ read }) => read),
    `(input) => { const record = { ${properties.join(', ')} }; ${statements.join(' ')} return record }`,
  )
}

/** Creates a function that passes the property of each field to the field's `write`. */
export function generateFieldsWriter(fields: readonly { name: string; write: WriteValue }[]): WriteValue {
  const statements = fields.map(({ name }, index) => {
    const key = JSON.stringify(name)
    // Every object inherits a property of such a name, which must not be used as the field's value.
    const guard = name in Object.prototype ? `!Object.hasOwn(record, ${key}) ? undefined : ` : ''
    return `f${index}(${guard}record[${key}], depth);`
  })
  return generateFunction(
    fields.map(({ write }) => write),
    `(record, depth) => { ${statements.join(' ')} }`,
  )
}
