export { type ObserveOptions, observeMetrics } from './observe.ts'
export { type TracingOptions, tracingWrapper } from './tracing.ts'
