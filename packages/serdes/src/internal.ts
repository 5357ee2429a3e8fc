// For Millrace's other packages. The root package does not export this entry point, and it is not public API.
import './schema-comparers.ts'

export { compareAvroSchemas } from './avro/compare.ts'
export { getAvroSchemaText } from './avro/standalone.ts'
export { compareJsonShapes } from './json/compare.ts'
export { createJsonParser, toJsonText } from './json/json-text.ts'
export { fitsFloat32 } from './lossless.ts'
