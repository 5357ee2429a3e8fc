import crypto, { X509Certificate } from 'node:crypto'

// @types/node does not declare this function yet.
const { parsePKCS12 } = crypto as unknown as {
  parsePKCS12(
    bytes: Buffer,
    options: { passphrase: string },
  ): { certificate: X509Certificate | null; additionalCertificates: X509Certificate[] }
}

const JKS_MAGIC = 'feedfeed'
const JKS_PRIVATE_KEY = 1
const DER_SEQUENCE = 0x30

/** Detects the format of a key store from its contents. */
export function detectKeyStoreFormat(bytes: Buffer): 'JKS' | 'PKCS12' | 'PEM' | undefined {
  if (bytes.toString('hex', 0, 4) === JKS_MAGIC) return 'JKS'
  if (bytes.includes('-----BEGIN ')) return 'PEM'
  return bytes[0] === DER_SEQUENCE ? 'PKCS12' : undefined
}

/** Returns the certificates of a JKS or PKCS12 trust store as PEM. Throws if the store cannot be opened. */
export function parseCertificates(bytes: Buffer, password: string): string[] {
  const certificates =
    detectKeyStoreFormat(bytes) === 'JKS' ? parseJksCertificates(bytes) : parsePkcs12Certificates(bytes, password)
  return certificates.map((der) => new X509Certificate(der).toString())
}

// librdkafka accepts no PKCS12 file as a trust store.
function parsePkcs12Certificates(bytes: Buffer, password: string): Buffer[] {
  const { certificate, additionalCertificates } = parsePKCS12(bytes, { passphrase: password })
  return [certificate ?? [], additionalCertificates].flat().map(({ raw }) => raw)
}

// JKS stores certificates unencrypted, so no password is needed, as in Java.
function parseJksCertificates(bytes: Buffer): Buffer[] {
  let offset = 8
  const readInteger = (size: number): number => {
    offset += size
    return bytes.readUIntBE(offset - size, size)
  }
  const readField = (lengthSize: number): Buffer => {
    const length = readInteger(lengthSize)
    offset += length
    return bytes.subarray(offset - length, offset)
  }
  const readCertificate = (): Buffer => {
    readField(2) // Its type
    return readField(4)
  }
  const certificates: Buffer[] = []
  for (let remainingEntryCount = readInteger(4); remainingEntryCount > 0; remainingEntryCount--) {
    const isKey = readInteger(4) === JKS_PRIVATE_KEY
    readField(2) // The alias
    offset += 8 // The date
    if (isKey) readField(4)
    const chainLength = isKey ? readInteger(4) : 1
    // Java trusts only the first certificate of a key's chain.
    if (chainLength > 0) certificates.push(readCertificate())
    for (let chainIndex = 1; chainIndex < chainLength; chainIndex++) readCertificate()
  }
  return certificates
}
