import { execFile } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { type Child, ROOT, spawnCommand } from './child.ts'

/** A compiled Java program that uses Kafka's jars. */
export interface JavaProgram {
  /** The caller must terminate the process. */
  spawn(args: readonly string[], jvmOptions?: readonly string[]): Child
  /** Deletes the compiled classes. */
  remove(): void
}

/** Compiles a Java program of one file. */
export async function compileJava(file: URL): Promise<JavaProgram> {
  const path = fileURLToPath(file)
  const name = basename(path, '.java')
  const libs = (await promisify(execFile)(join(ROOT, 'scripts', 'kafka'), ['libs'])).stdout.trim()
  const classes = mkdtempSync(join(tmpdir(), 'millrace-classes-'))
  const classPath = [classes, `${libs}/*`, `${libs}/logging/*`].join(':')
  await promisify(execFile)('javac', ['-J-XX:TieredStopAtLevel=1', '-proc:none', '-cp', classPath, '-d', classes, path])
  const options = ['-Dorg.slf4j.simpleLogger.defaultLogLevel=warn', '-cp', classPath]
  return {
    spawn: (args, jvmOptions = []) => spawnCommand(name, 'java', [...jvmOptions, ...options, name, ...args]),
    remove: () => rmSync(classes, { recursive: true, force: true }),
  }
}
