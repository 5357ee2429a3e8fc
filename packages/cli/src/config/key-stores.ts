import { getErrorMessage } from '#common'
import { readBytes } from '../input/text-file.ts'
import { detectKeyStoreFormat, parseCertificates } from './certificates.ts'
import { createPropertyError, type FindProperty, type Property } from './property.ts'

/** The settings that this module translates, because they have no one-to-one librdkafka equivalent. */
export const KEY_STORE_KEYS: readonly string[] = ['truststore', 'keystore'].flatMap((store) =>
  ['location', 'type', 'password'].map((part) => `ssl.${store}.${part}`),
)

/** Translates one client's trust store and key store settings. */
export function translateKeyStoreSettings(findProperty: FindProperty): Record<string, string> {
  return { ...translateTrustStore(findProperty), ...translateKeyStore(findProperty) }
}

function translateTrustStore(findProperty: FindProperty): Record<string, string> {
  const [location, type, password] = ['location', 'type', 'password'].map((part) =>
    findProperty(`ssl.truststore.${part}`),
  )
  if (!location?.value) return {}
  if (type?.value.toUpperCase() === 'PEM') return { 'ssl.ca.location': getStorePath(location) }
  // Java also detects the format from the contents: its default type, JKS, opens PKCS12 too.
  const bytes = readStoreFile(location)
  if (detectKeyStoreFormat(bytes) === 'PEM') return { 'ssl.ca.location': location.value }
  const certificates = readCertificates(location, bytes, password?.value ?? '')
  if (certificates.length === 0) throw createPropertyError(location, 'names a store that contains no certificate.')
  return { 'ssl.ca.pem': certificates.join('') }
}

function readCertificates(location: Property, bytes: Buffer, password: string): string[] {
  try {
    return parseCertificates(bytes, password)
  } catch (error) {
    throw createPropertyError(
      location,
      (error as NodeJS.ErrnoException).code === 'ERR_CRYPTO_UNSUPPORTED_OPERATION'
        ? 'names a PKCS12 file with an unsupported cipher, such as RC2. ' +
            'Convert it with "keytool -importkeystore -srckeystore OLD -destkeystore NEW" from Java 17 or later.'
        : 'must name a JKS, PKCS12 or PEM file that ssl.truststore.password opens.',
    )
  }
}

function translateKeyStore(findProperty: FindProperty): Record<string, string> {
  const [location, type, password] = ['location', 'type', 'password'].map((part) =>
    findProperty(`ssl.keystore.${part}`),
  )
  if (!location?.value) return {}
  const path = getStorePath(location)
  const declaredType = type?.value.toUpperCase()
  const format =
    declaredType === 'PEM' || declaredType === 'PKCS12' ? declaredType : detectKeyStoreFormat(readStoreFile(location))
  if (format === 'PEM') return { 'ssl.key.location': path, 'ssl.certificate.location': path }
  if (format === 'PKCS12') return { 'ssl.keystore.location': path, 'ssl.keystore.password': password?.value ?? '' }
  throw createPropertyError(
    location,
    'must name a PKCS12 or PEM file. "keytool -importkeystore -deststoretype PKCS12" converts a JKS file.',
  )
}

function getStorePath(location: Property): string {
  if (location.value.startsWith('classpath:'))
    throw createPropertyError(location, 'must be a path, since there is no class path.')
  return location.value
}

function readStoreFile(location: Property): Buffer {
  const path = getStorePath(location)
  try {
    return readBytes(path)
  } catch (error) {
    throw createPropertyError(location, `names ${getErrorMessage(error)}`)
  }
}
