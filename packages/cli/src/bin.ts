#!/usr/bin/env node
import { EXIT_CODES } from './commands/shared/command.ts'
import { COMMANDS, main } from './main.ts'

const { stdout, stderr } = process
const args = process.argv.slice(2)
const writeResult = stdout.write.bind(stdout)

// Redirect stdout, so that output from a loading module does not corrupt a saved description.
if (!COMMANDS.get(args[0] ?? '')?.sharesOutput) stdout.write = stderr.write.bind(stderr)

stdout.on('error', (error: NodeJS.ErrnoException) => {
  // A reader such as `head` may close the pipe early. With --follow or --watch, the command would never exit.
  if (error.code === 'EPIPE' && args.some((arg) => arg === '--follow' || arg === '--watch')) process.exit(EXIT_CODES.ok)
  if (error.code === 'EPIPE') return
  stderr.write(`millrace: cannot write the output: ${error.message}\n`)
  process.exit(EXIT_CODES.failed)
})

process.on('beforeExit', () => {
  stderr.write('millrace: the event loop is empty, but a promise is still pending. Check the awaits in the module.\n')
  process.exit(EXIT_CODES.failed)
})

const exitCode = await main(args, {
  print: (text) => void writeResult(text),
  warn: (line) => void stderr.write(`millrace: ${line}\n`),
  showStatus: stderr.isTTY ? (line) => void stderr.write(`\r${line.slice(0, stderr.columns - 1)}\x1b[K`) : undefined,
})

// A module may have left timers or sockets open, so exit explicitly after stdout and stderr are flushed.
writeResult('', () => stderr.write('', () => process.exit(exitCode)))
