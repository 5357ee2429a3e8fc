import { createFileError } from '../errors.ts'
import { createPropertyError, type Property } from './property.ts'

/** The settings that decide the cluster, the application id, the security or the guarantee, by normalized key. */
const DECISIVE_SETTINGS: readonly (readonly [name: string, pattern: RegExp])[] = [
  ['processing.guarantee', /processingguarantee$/],
  ['bootstrap.servers', /bootstrapservers?$|(kafka|streams)(binder)?brokers$/],
  // Other products have application ids and security protocols too.
  ['application.id', /(^|(kafka|stream).*)applicationid$/],
  ['security.protocol', /(^|(kafka|stream|consumer|producer).*)securityprotocol$/],
  ['sasl.mechanism', /(^|(kafka|stream|consumer|producer).*)saslmechanism$/],
  ['sasl.jaas.config', /(^|(kafka|stream|consumer|producer).*)sasljaasconfig$/],
]

/** Normalized keys that configure a client other than Kafka Streams. */
const OTHER_CLIENT_KEY = /^(springkafka(consumer|producer|admin|listener|template)|mpmessaging|camel)|schemaregistry/

function findDecisiveName(key: string): string | undefined {
  const normalizedKey = key.toLowerCase().replace(/[^a-z\d]/g, '')
  if (OTHER_CLIENT_KEY.test(normalizedKey)) return undefined
  return DECISIVE_SETTINGS.find(([, pattern]) => pattern.test(normalizedKey))?.[0]
}

/** Throws if `property`, which is not applied, looks like a decisive setting and differs from the one in `applied`. */
export function checkIgnoredProperty(property: Property, applied: ReadonlyMap<string, Property>): void {
  const name = findDecisiveName(property.key)
  if (name === undefined || property.text === '' || applied.get(name)?.value === property.value) return
  throw createPropertyError(
    property,
    `looks like ${name}, but is not applied under this name, and ignoring it could affect security or processing ` +
      `guarantees, or select another cluster or group. Use ${name}, or remove the line if it is for another client.`,
  )
}

/** Throws if the framework would replace a decisive setting with a variable whose name matches `namePattern`. */
export function checkEnvironmentOverrides(
  file: string,
  env: NodeJS.ProcessEnv,
  namePattern: RegExp,
  applied: ReadonlyMap<string, Property>,
): void {
  for (const [variable, value] of Object.entries(env)) {
    const name = namePattern.test(variable) ? findDecisiveName(variable) : undefined
    if (name === undefined || !value || applied.get(name)?.value === value.trim()) continue
    throw createFileError(
      file,
      applied.get(name)?.line,
      `the variable ${variable} differs from this file's ${name}. Refer to it as \${${variable}}, or unset it.`,
    )
  }
}

/**
 * Throws if the key with the highest precedence in `candidates` is one that the framework ignores or overwrites, and the
 * framework would use a different value.
 */
export function checkShadowedProperty(candidates: readonly { key: string; property: Property }[]): void {
  const effective = candidates.findLast(({ key }) => /^(spring|quarkus)\.|^kafka\.bootstrap\.servers$/.test(key))
  const selected = candidates.at(-1)
  if (!effective || !selected || effective === selected || effective.property.value === selected.property.value) return
  throw createPropertyError(
    selected.property,
    `differs from ${effective.key} on line ${effective.property.line}, which the framework uses instead. Remove one of them.`,
  )
}
