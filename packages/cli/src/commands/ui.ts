import { withSession } from '../cluster/session.ts'
import { DIAGNOSTICS_PATH, expandUrlTemplate, TOKEN_VARIABLE } from '../console/instances.ts'
import { createUsageError } from '../errors.ts'
import { quoteName } from '../text-format.ts'
import { waitForSignal } from './run.ts'
import { type Command, EXIT_CODES } from './shared/command.ts'
import { parseIntegerOption } from './shared/options.ts'
import { loadConfiguredApplication, SETTINGS_HELP, SETTINGS_OPTIONS } from './shared/settings.ts'

/** `millrace ui` */
export const uiCommand: Command = {
  summary: 'Show a running application in a web console',
  operands: ['MODULE'],
  options: { ...SETTINGS_OPTIONS, port: { type: 'string' }, instance: { type: 'string', multiple: true } },
  help: `It listens on 127.0.0.1, prints the address to open, and changes nothing. Figures per node and hot keys come from the
instances, which get ${TOKEN_VARIABLE} as a bearer token.

  --port N                   the console's port; the default is a free one
  --instance URL             an instance's diagnostics; may be repeated. {host} and {port} stand for each instance's
                             applicationServer. The default is http://{host}:{port}${DIAGNOSTICS_PATH}
${SETTINGS_HELP}`,

  async run([path], flags, terminal): Promise<number> {
    const port = parseIntegerOption(flags, 'port', 1, 65_535)
    const instanceUrls = ((flags.instance as string[] | undefined) ?? []).map(parseInstanceUrl)
    const { topology, config } = await loadConfiguredApplication(path!, flags, terminal)
    // No other command loads the console.
    const { serveConsole } = await import('../console/serve.ts')
    await withSession(config, (session) =>
      serveConsole(session, { topology, port, instanceUrls, token: process.env[TOKEN_VARIABLE] }, (url) => {
        const signalled = waitForSignal()
        terminal.print(`The console of ${config.applicationId} is at ${url}\n`)
        return signalled
      }),
    )
    return EXIT_CODES.ok
  },
}

/** Validates a value of `--instance`, and appends the default path if it has none. */
function parseInstanceUrl(text: string): string {
  const url = URL.parse(expandUrlTemplate(text, 'localhost', 1))
  if (url?.username || url?.password)
    throw createUsageError(`--instance must not contain credentials. Set ${TOKEN_VARIABLE}.`)
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    throw createUsageError(`--instance must be an http or https URL, not ${quoteName(text)}.`)
  return url.href === `${url.origin}/` ? text.replace(/\/?$/, DIAGNOSTICS_PATH) : text
}
