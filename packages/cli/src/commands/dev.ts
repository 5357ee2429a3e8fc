import { checkModulePath } from '../input/module.ts'
import { readTextFile } from '../input/text-file.ts'
import { waitForSignal } from './run.ts'
import { type Command, EXIT_CODES } from './shared/command.ts'
import { parseIntegerOption } from './shared/options.ts'

/** `millrace dev` */
export const devCommand: Command = {
  summary: 'Run a topology without a broker, and trace records in a web console',
  operands: ['MODULE'],
  options: { port: { type: 'string' }, input: { type: 'string', multiple: true } },
  help: `It listens on 127.0.0.1 and prints the address to open. When a source file changes, it reloads the module and replays
the records that were sent.

  --port N                   the console's port; the default is a free one
  --input FILE               a JSON Lines file of records to send at the start; may be repeated`,

  async run([path], flags, terminal): Promise<number> {
    const port = parseIntegerOption(flags, 'port', 1, 65_535)
    checkModulePath(path!)
    const files = ((flags.input as string[] | undefined) ?? []).map((name) => ({ name, text: readTextFile(name) }))
    // Only the commands that serve the console load it.
    const { startServer } = await import('../console/serve.ts')
    const { DevSession } = await import('../dev/dev-session.ts')
    const { createDevRoutes } = await import('../dev/routes.ts')
    const signalled = waitForSignal()
    await using session = new DevSession(path!, terminal.warn)
    await using server = await startServer({ routes: createDevRoutes(session), port })
    terminal.print(`The console of ${path} is at ${server.url}\n`)
    const sendFiles = async (): Promise<void> => {
      await session.waitForFirstLoad()
      for (const { name, text } of files) await session.sendFile(name, text, undefined)
      await signalled
    }
    await Promise.race([signalled, sendFiles()])
    return EXIT_CODES.ok
  },
}
