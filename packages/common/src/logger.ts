/** One level of a logger: structured fields, then a message. */
export type LogMethod = (fields: object, message: string) => void

/** The part of a pino logger that Millrace uses. */
export interface Logger {
  debug: LogMethod
  info: LogMethod
  warn: LogMethod
  error: LogMethod
  child(fields: Record<string, unknown>): Logger
}

const ignore: LogMethod = () => {}

/** A logger that writes nothing. */
export const silentLogger: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  child: () => silentLogger,
}
