// A context is a namespace with separate subjects and ids. `:.name:subject` is a subject in the context `.name`.
const QUALIFIER = /^:\.[^:]*:/

/** Returns the context prefix of `subject`, or an empty string. */
export function getQualifier(subject: string): string {
  return QUALIFIER.exec(subject)?.[0] ?? ''
}

/** Prefixes `subject` with `qualifier`, unless it is already qualified. */
export function qualifySubject(subject: string, qualifier: string): string {
  return QUALIFIER.test(subject) ? subject : qualifier + subject
}
