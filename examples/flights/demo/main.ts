// The program behind scripts/demo. Its one optional argument is the address of real brokers.
import { Demo } from './demo.ts'

const interrupt = new AbortController()
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupt.abort(new Error('Interrupted.')))

function reportFailure(prefix: string, error: unknown): void {
  console.error(`${prefix}: ${error instanceof Error ? error.message : error}`)
  process.exitCode = 1
}

const demo = new Demo(process.argv[2], interrupt.signal)
try {
  if (!(await demo.run())) process.exitCode = 1
} catch (error) {
  reportFailure('The demo stopped', error)
}
await demo.cleanUp().catch((error) => reportFailure('Could not delete the topics named millrace-demo-*', error))
