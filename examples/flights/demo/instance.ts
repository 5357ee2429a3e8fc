import { fork } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { KafkaStreams, type StreamsConfig } from 'millrace'
import type { InProcessCluster } from 'millrace/testkit'
import { buildTopology } from '../topology.ts'

/** What an instance is started with. Plain data, so that it can be sent to a child process. */
export interface InstanceSettings {
  readonly topicPrefix: string
  readonly config: StreamsConfig
}

/** One partition of a store that an instance has restored. */
export interface Restored {
  readonly store: string
  readonly partition: number
  readonly restoredRecords: number
}

/** A running instance of the application. */
export interface Instance {
  readonly restored: readonly Restored[]
  /** Set if the instance has stopped unexpectedly. */
  failure: unknown
  /** Stops the instance without committing or leaving the group. */
  crash(): Promise<void>
  close(): Promise<void>
}

export function createStreams(settings: InstanceSettings, onRestored: (restored: Restored) => void): KafkaStreams {
  const streams = new KafkaStreams(buildTopology(settings.topicPrefix), settings.config)
  streams.setGlobalStateRestoreListener({ onRestoreEnd: onRestored })
  return streams
}

export function startInProcess(cluster: InProcessCluster, { topicPrefix, config }: InstanceSettings): Instance {
  const ports = cluster.connect()
  const restored: Restored[] = []
  // Logging is off: the demo reports failures itself, and its deliberate crash is not a failure.
  const streams = createStreams({ topicPrefix, config: { ...config, ports, logLevel: 'silent' } }, (progress) =>
    restored.push(progress),
  )
  const close = async (): Promise<void> => void (await streams.close())
  const instance: Instance = {
    restored,
    failure: undefined,
    close,
    crash() {
      ports.crash()
      return close()
    },
  }
  Promise.all([streams.start(), streams.closed]).catch((error) => {
    instance.failure = error
  })
  return instance
}

export function startChildProcess(settings: InstanceSettings): Instance {
  const child = fork(fileURLToPath(new URL('child.ts', import.meta.url)), [JSON.stringify(settings)])
  const restored: Restored[] = []
  child.on('message', (message) => restored.push(message as Restored))
  const exited = new Promise<void>((resolve) => {
    child.on('exit', (code, signal) => {
      instance.failure = new Error(`The instance's process ended (${signal ?? `exit code ${code}`}).`)
      resolve()
    })
  })
  const killChild = (signal: NodeJS.Signals): Promise<void> => {
    child.kill(signal)
    return exited
  }
  const instance: Instance = {
    restored,
    failure: undefined,
    crash: () => killChild('SIGKILL'),
    close: () => killChild('SIGTERM'),
  }
  return instance
}
