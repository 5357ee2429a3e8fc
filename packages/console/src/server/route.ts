import type { IncomingMessage } from 'node:http'

/** Handles one request. The result is sent as JSON. */
export type Route = (request: RouteRequest) => unknown

/** Routes by method and path, such as `GET /api/tasks`. */
export type Routes = Readonly<Record<string, Route>>

/** An error that sets the status of the response. */
export class HttpError extends Error {
  readonly status: number

  constructor(status: number, message: string) {
    super(message)
    this.status = status
  }
}

/** A request that has passed the guards. */
export class RouteRequest {
  readonly message: IncomingMessage
  /** Aborts when the connection closes. */
  readonly signal: AbortSignal
  private readonly parameters: URLSearchParams

  constructor(message: IncomingMessage, parameters: URLSearchParams, signal: AbortSignal) {
    this.message = message
    this.parameters = parameters
    this.signal = signal
  }

  getText(name: string): string | undefined {
    return this.parameters.get(name) ?? undefined
  }

  requireText(name: string): string {
    const text = this.getText(name)
    if (text === undefined) throw new HttpError(400, `The parameter "${name}" is missing.`)
    return text
  }

  getInteger(name: string): number | undefined {
    const text = this.getText(name)
    if (text === undefined) return undefined
    if (!/^\d{1,15}$/.test(text)) throw new HttpError(400, `The parameter "${name}" must be a non-negative integer.`)
    return Number(text)
  }
}
