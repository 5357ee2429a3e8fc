import assert from 'node:assert/strict'
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { ROOT, readManifest } from '../../scripts/checks/report.ts'
import { runCommand } from './shell.ts'

function detectLibc(): 'glibc' | 'musl' | 'unknown' {
  if (process.platform !== 'linux') return 'unknown'
  return (process.report.getReport() as any).header.glibcVersionRuntime ? 'glibc' : 'musl'
}

const KAFKA_ADDON = 'Release/confluent-kafka-javascript.node'

/** Links the locally compiled addon's object files statically with librdkafka, like the prebuilt binary. */
async function linkStatically(clientDirectory: string, directory: string): Promise<string> {
  const sources = join(clientDirectory, 'build/Release/obj.target/confluent-kafka-javascript/src')
  const objects = readdirSync(sources).map((name) => join(sources, name))
  const archives = ['librdkafka++.a', 'librdkafka-static.a'].map((name) => join(clientDirectory, 'build/deps', name))
  const systemLibraries = readFileSync(join(clientDirectory, 'deps/librdkafka/Makefile.config'), 'utf8').match(
    /(?<=\s)-l\w+/g,
  )!
  mkdirSync(join(directory, 'Release'), { recursive: true })
  const flags = ['-shared', '-pthread', '-rdynamic', '-s', '-o', KAFKA_ADDON]
  await runCommand(['c++', ...flags, ...objects, ...archives, ...systemLibraries], { cwd: directory })
  assert.doesNotMatch(await runCommand(['ldd', KAFKA_ADDON], { cwd: directory }), /librdkafka/)
  return directory
}

/**
 * Packs the checkout's Kafka addon under the name of its prebuilt binary, and returns the environment in which
 * its install script finds it. Installs then use the prebuilt-binary code path and compile nothing.
 * If `linking` is `static`, the addon is linked like the published binary.
 */
export async function createAddonMirror(
  directory: string,
  linking: 'static' | 'as built' = 'static',
): Promise<NodeJS.ProcessEnv> {
  const { platform, arch, versions } = process
  const clientDirectory = realpathSync(join(ROOT, 'node_modules/@confluentinc/kafka-javascript'))
  const version = `v${readManifest(clientDirectory).version}`
  const kafkaName = `confluent-kafka-javascript-${version}-node-v${versions.modules}-${platform}-${detectLibc()}-${arch}`
  mkdirSync(join(directory, version), { recursive: true })
  const needsRelink = linking === 'static' && existsSync(join(clientDirectory, 'build/deps/librdkafka.so'))
  const buildDirectory = needsRelink
    ? await linkStatically(clientDirectory, join(directory, 'static'))
    : join(clientDirectory, 'build')
  await runCommand(['tar', '-czf', join(directory, version, `${kafkaName}.tar.gz`), KAFKA_ADDON], {
    cwd: buildDirectory,
  })
  return {
    KAFKA_ADDON_MIRROR: `${pathToFileURL(directory)}/`,
    NODE_OPTIONS: `--require ${JSON.stringify(join(ROOT, 'tests/install/fixtures/addon-mirror.cjs'))}`,
    CKJS_LINKING: 'dynamic',
    // A locally compiled addon loads librdkafka as a shared library from build/deps.
    LD_LIBRARY_PATH: [!needsRelink && join(clientDirectory, 'build', 'deps'), process.env.LD_LIBRARY_PATH]
      .filter(Boolean)
      .join(':'),
  }
}
