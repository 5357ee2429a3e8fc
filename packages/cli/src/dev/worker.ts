// The process that runs the user's module. A reload replaces it, because Node.js cannot unload a module.
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage } from 'node:http'
import { registerHooks } from 'node:module'
import type { AddressInfo } from 'node:net'
import { fileURLToPath } from 'node:url'
import { getErrorMessage, hasBearerToken, systemClock } from '#common'
import { createReadRoutes, HttpError, type ListSlice, RouteRequest, type Routes } from '#console'
import type { Topology } from '#core'
import { withSession } from '../cluster/session.ts'
import { ClusterSource } from '../console/cluster-source.ts'
import { createHttpInstanceReader } from '../console/instances.ts'
import { CommandError, createFileError } from '../errors.ts'
import { importModule, loadApplication } from '../input/module.ts'
import { exportTest } from './export-test.ts'
import { formatLoadError } from './load-error.ts'
import {
  HEARTBEAT_INTERVAL_MS,
  type ParsedRecords,
  type WorkerApi,
  type WorkerMessage,
  type WorkerRequest,
} from './protocol.ts'
import { Runner } from './runner.ts'
import { parseRecordForm, parseRecordLine, type RecordStep } from './steps.ts'

const PAGE_SIZE = 50
const POLL_INTERVAL_MS = 1000

let runner: Runner
let routes: Routes
let lastRun: Promise<unknown> = Promise.resolve()

function sendMessage(message: WorkerMessage): void {
  process.send!(message)
}

/** Serves the instance's diagnostics, and returns the source from which the console's other screens read. */
async function openClusterSource(topology: Topology): Promise<ClusterSource> {
  const token = randomUUID()
  const authorize = (request: IncomingMessage): boolean => hasBearerToken(request, token)
  const server = createServer(runner.streams.diagnosticsHandler({ authorize, exposeStores: true }))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`
  const readInstances = createHttpInstanceReader(runner.config.applicationId, [url], token)
  return new Promise((resolve, reject) => {
    withSession({ ...runner.config, ports: runner.cluster.connect(), clock: systemClock }, (session) => {
      resolve(new ClusterSource(session, { command: 'dev', topology, readInstances, pollIntervalMs: POLL_INTERVAL_MS }))
      return once(process, 'exit')
    }).catch(reject)
  })
}

function slicePage<T>(items: readonly { readonly view: T }[], request: RouteRequest): ListSlice<T> {
  const endIndex = Math.max(0, items.length - (request.getInteger('skip') ?? 0))
  const pageItems = items.slice(Math.max(0, endIndex - PAGE_SIZE), endIndex)
  return { items: pageItems.map(({ view }) => view).reverse(), totalCount: items.length }
}

function getTrace(request: RouteRequest): unknown {
  const { recorder } = runner
  const outputId = request.getInteger('output')
  const output = outputId === undefined ? undefined : recorder.outputs[outputId - 1]
  const step = outputId === undefined ? recorder.steps[request.getInteger('step') ?? -1] : output?.span.step
  if (!step) throw new HttpError(404, `There is no such ${outputId === undefined ? 'step' : 'output'}.`)
  return recorder.getTrace(step, output)
}

function toParsedRecords(steps: RecordStep[]): ParsedRecords {
  return { steps, needsRestart: steps.some(({ topic }) => !runner.hasTopic(topic)) }
}

const api: WorkerApi = {
  async start(modulePath, options, steps) {
    const importedPaths = new Set<string>()
    registerHooks({
      resolve(specifier, context, nextResolve) {
        const result = nextResolve(specifier, context)
        const importedPath = result.url.startsWith('file:') && fileURLToPath(result.url)
        if (importedPath && !importedPaths.has(importedPath)) {
          importedPaths.add(importedPath)
          sendMessage({ importedPath })
        }
        return result
      },
    })
    const application = await loadApplication(modulePath).catch((error) => {
      throw new Error(formatLoadError(error, [...importedPaths]))
    })
    const moduleExports = await importModule(modulePath)
    runner = new Runner(application, options)
    await runner.start(steps)
    await runner.runSteps(steps)
    const source = await openClusterSource(application.topology)
    routes = {
      ...createReadRoutes(() => source),
      'GET /api/dev/steps': (request) => slicePage(runner.recorder.steps.slice(1), request),
      'GET /api/dev/outputs': (request) => slicePage(runner.recorder.outputs, request),
      'GET /api/dev/trace': getTrace,
      'GET /api/dev/test': async () => {
        await lastRun
        return exportTest(runner, modulePath, moduleExports, options.startTimeMs)
      },
    }
  },

  async runSteps(steps) {
    lastRun = lastRun.then(() => runner.runSteps(steps)).catch((error) => runner.fail(error))
    await lastRun
  },

  async parseForm(form) {
    const step = parseRecordForm(form, await runner.getInputSerdes(form.topic))
    await runner.encodeRecord(step)
    return toParsedRecords([step])
  },

  async parseFile(fileName, text, defaultTopic) {
    const [firstInput, secondInput] = runner.listInputs()
    const topic = defaultTopic ?? (secondInput || firstInput?.isPattern ? undefined : firstInput?.name)
    const steps: RecordStep[] = []
    for (const [index, line] of text.split('\n').entries()) {
      if (line.trim() === '') continue
      try {
        steps.push(parseRecordLine(line, topic))
        await runner.encodeRecord(steps.at(-1)!)
      } catch (error) {
        throw error instanceof CommandError ? createFileError(fileName, index + 1, error.message) : error
      }
    }
    if (steps.length === 0) throw createFileError(fileName, undefined, 'it has no records.')
    return toParsedRecords(steps)
  },

  async getStatus() {
    const { failure, clock } = runner
    return { error: failure?.message, failedStepId: failure?.stepId, clockMs: clock.now(), inputs: runner.listInputs() }
  },

  async callRoute(route, query) {
    const { signal } = new AbortController()
    return routes[route]!(new RouteRequest(undefined as never, new URLSearchParams(query), signal))
  },
}

sendMessage({ isHeartbeat: true })
setInterval(sendMessage, HEARTBEAT_INTERVAL_MS, { isHeartbeat: true })
process.on('disconnect', () => process.exit())
process.on('message', async ({ id, method, parameters }: WorkerRequest) => {
  try {
    sendMessage({ id, result: await Reflect.apply(api[method], api, parameters) })
  } catch (error: any) {
    sendMessage({ id, error: { message: getErrorMessage(error), code: error?.code, status: error?.status } })
  }
})
