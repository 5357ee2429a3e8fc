export type { StandardSchema } from './json.js'
export { SerdeRegistry } from './serde-registry.js'
export { Serdes } from './serdes.js'
export type { TimeWindowedOptions } from './windowed.js'
