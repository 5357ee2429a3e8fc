import { constants } from 'node:os'
import { hasBearerToken } from '#common'
import { KafkaStreams } from '#core'
import { TOKEN_VARIABLE } from '../console/instances.ts'
import { parseProbeAddress, serveProbes } from './probes.ts'
import { type Command, EXIT_CODES } from './shared/command.ts'
import { loadConfiguredApplication, SETTINGS_HELP, SETTINGS_OPTIONS } from './shared/settings.ts'

/** `millrace run` */
export const runCommand: Command = {
  summary: 'Run a topology until SIGINT or SIGTERM',
  operands: ['MODULE'],
  options: { ...SETTINGS_OPTIONS, port: { type: 'string' }, host: { type: 'string' } },
  help: `The first signal commits, leaves the group and exits with 0. A second one exits at once.

${SETTINGS_HELP}
  --port N                   serves /live, /ready and Prometheus /metrics; with ${TOKEN_VARIABLE}, also "millrace ui"
  --host ADDRESS             for --port; the default is 127.0.0.1`,
  sharesOutput: true,

  async run([path], flags, terminal): Promise<number> {
    const address = parseProbeAddress(flags)
    const { topology, config } = await loadConfiguredApplication(path!, flags, terminal)
    const streams = new KafkaStreams(topology, config)
    const token = process.env[TOKEN_VARIABLE]
    const diagnosticsHandler = token
      ? streams.diagnosticsHandler({ authorize: (request) => hasBearerToken(request, token), exposeStores: true })
      : undefined
    const stopProbeServer = address && (await serveProbes(streams, address, diagnosticsHandler))
    try {
      const signalled = waitForSignal()
      const running = streams.start().then(() => streams.closed)
      await Promise.race([running, signalled])
      const isClean = await streams.close()
      await streams.closed
      if (isClean) return EXIT_CODES.ok
    } finally {
      stopProbeServer?.()
    }
    terminal.warn('The last commit failed or timed out. The next start resumes from the previous commit.')
    return EXIT_CODES.failed
  },
}

// A terminal sends SIGINT to the whole process group, and a package manager in that group forwards a duplicate.
const DUPLICATE_SIGNAL_WINDOW_MS = 1000

/** Resolves at the first SIGINT or SIGTERM. A second one exits the process. */
export function waitForSignal(): Promise<void> {
  let firstSignalTimeMs: number | undefined
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM'] as const) {
      process.on(signal, () => {
        firstSignalTimeMs ??= performance.now()
        if (performance.now() - firstSignalTimeMs > DUPLICATE_SIGNAL_WINDOW_MS)
          process.exit(128 + constants.signals[signal])
        resolve()
      })
    }
  })
}
