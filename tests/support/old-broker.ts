import { type ChildProcess, execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { ROOT } from './child.ts'
import { waitFor } from './wait.ts'

const LIBS = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'millrace', 'kafka-2.8.2-libs')
const JAVA_OPTIONS = ['-Xmx300m', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1', '-cp', `${LIBS}/*`]
const READY_TIMEOUT_MS = 180_000

async function runWithScriptLibrary(command: string, ...args: string[]): Promise<string> {
  const script = `source scripts/lib/common.sh; source scripts/lib/servers.sh; ${command}`
  return (await promisify(execFile)('bash', ['-c', script, 'bash', ...args], { cwd: ROOT })).stdout.trim()
}

async function downloadLibraries(): Promise<void> {
  const partial = `${LIBS}.${process.pid}`
  const maven = 'mvn -q -B -f tests/support/old-kafka-pom.xml dependency:copy-dependencies -DoutputDirectory="$1"'
  await runWithScriptLibrary(`command -v mvn || install_system_packages maven; ${maven}`, partial)
  if (existsSync(LIBS)) rmSync(partial, { recursive: true })
  else renameSync(partial, LIBS)
}

async function killProcess(child: ChildProcess, signal: NodeJS.Signals): Promise<void> {
  if (child.kill(signal)) await once(child, 'exit')
}

/** Kafka 2.8 and its ZooKeeper, on loopback. It needs Java. */
export class OldBroker {
  address = ''
  private readonly directory = mkdtempSync(join(tmpdir(), 'millrace-old-kafka-'))
  private zooKeeperPort = ''
  private zooKeeper: ChildProcess | undefined
  private broker: ChildProcess | undefined

  /** Starts the broker, or restarts it with its data. With protocol 2.7 it has no topic ids. */
  async run(protocolVersion: '2.7' | '2.8'): Promise<void> {
    if (!existsSync(LIBS)) await downloadLibraries()
    if (this.broker) await killProcess(this.broker, 'SIGTERM')
    if (!this.zooKeeper) await this.startZooKeeper()
    this.address ||= `127.0.0.1:${await runWithScriptLibrary('find_free_port')}`
    const { child, ready } = this.launch('kafka.Kafka', /\[KafkaServer id=1\] started/, {
      'broker.id': 1,
      listeners: `PLAINTEXT://${this.address}`,
      'log.dirs': join(this.directory, 'kafka'),
      'zookeeper.connect': `127.0.0.1:${this.zooKeeperPort}`,
      'zookeeper.connection.timeout.ms': READY_TIMEOUT_MS,
      'inter.broker.protocol.version': protocolVersion,
      'auto.create.topics.enable': false,
      'group.initial.rebalance.delay.ms': 0,
      'log.cleaner.enable': false,
      'offsets.topic.num.partitions': 1,
      'offsets.topic.replication.factor': 1,
      'transaction.state.log.min.isr': 1,
      'transaction.state.log.num.partitions': 1,
      'transaction.state.log.replication.factor': 1,
    })
    this.broker = child
    await ready
  }

  async stop(): Promise<void> {
    for (const child of [this.broker, this.zooKeeper]) if (child) await killProcess(child, 'SIGKILL')
    rmSync(this.directory, { recursive: true, force: true })
  }

  private async startZooKeeper(): Promise<void> {
    this.zooKeeperPort = await runWithScriptLibrary('find_free_port')
    const { child, ready } = this.launch('org.apache.zookeeper.server.ZooKeeperServerMain', /Snapshotting/, {
      clientPortAddress: '127.0.0.1',
      clientPort: this.zooKeeperPort,
      dataDir: join(this.directory, 'zookeeper'),
      'admin.enableServer': false,
    })
    this.zooKeeper = child
    await ready
  }

  private launch(main: string, readyLine: RegExp, settings: object): { child: ChildProcess; ready: Promise<unknown> } {
    const file = join(this.directory, `${main}.properties`)
    const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`)
    writeFileSync(file, lines.join(''))
    const child = spawn('java', [...JAVA_OPTIONS, main, file], { stdio: ['ignore', 'ignore', 'pipe'] })
    let log = ''
    child.stderr.on('data', (text) => {
      log += text
    })
    const isReady = (): boolean => {
      if (child.exitCode !== null) throw new Error(`${main} has ended:\n${log.slice(-4000)}`)
      return readyLine.test(log)
    }
    return { child, ready: waitFor(`${main} to start`, isReady, READY_TIMEOUT_MS) }
  }
}
